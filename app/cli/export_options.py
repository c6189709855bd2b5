"""The options of `track`, `batch` and `export` for the format, class labels, effects and training sets."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ..effects.options import EFFECTS_BY_OPTION, LIMITS, Effect, VideoOptions
from ..formats import FORMATS
from ..formats.numbers import parse_integer, parse_number
from ..formats.suffixes import select_format
from ..formats.typed_values import parse_count, parse_positive
from ..jobs.job import Job
from ..media import parse_path
from .argument_types import create_argument_type


def _parse_aspect_ratio(text: str) -> float:
    width, separator, height = text.partition(":")
    return parse_positive(width) / (parse_positive(height) if separator else 1)


def _parse_colour(text: str) -> str:
    from PIL.ImageColor import getrgb

    try:
        return "#" + bytes(getrgb(text)[:3]).hex()
    except ValueError:
        raise ValueError(f"expected a colour as #rrggbb or a name such as white, not {text!r}") from None


class _VideoFlag(NamedTuple):
    field: str
    """Of VideoOptions."""
    metavar: str
    help: str
    parse: Callable[[str], Any] = parse_number


_VIDEO_FLAGS = {
    "--trail": _VideoFlag("trail_frames", "FRAMES", "the length of the trails", parse_integer),
    "--strength": _VideoFlag("strength", "FACTOR", "scales the blur's radius or the block size"),
    "--margin": _VideoFlag("margin", "FRACTION", "the hidden border, relative to the target's size"),
    "--max-gap": _VideoFlag("max_gap_s", "SECONDS", "the longest loss that is bridged"),
    "--aspect-ratio": _VideoFlag("aspect_ratio", "W:H", "the shape of the crop", _parse_aspect_ratio),
    "--zoom": _VideoFlag("zoom", "FACTOR", "the magnification"),
    "--crop-smoothing": _VideoFlag("smoothing_s", "SECONDS", "smooths the crop's motion"),
    "--background": _VideoFlag("background", "COLOUR", "#rrggbb or a name", _parse_colour),
}
_IGNORE_MASKS_FLAG = "--ignore-masks"


def add_output_options(parser: ArgumentParser, *, is_required: bool) -> None:
    add = parser.add_argument
    add(
        "-o",
        "--output",
        required=is_required,
        type=parse_path,
        metavar="FILE",
        help="a directory for a training set; - is standard output",
    )
    add("--overwrite", action="store_true", help="replace FILE even if it is not an earlier export")
    add("--report", type=parse_path, metavar="FILE", help="write a one-page report as .pdf, .png or .svg")


def add_export_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=FORMATS, help="default: by the output's suffix, or csv")
    add(
        "--label",
        action="append",
        default=[],
        metavar="NAME",
        help="the class of each target in order or, if given once, of all",
    )
    add(
        "--every",
        type=create_argument_type(parse_count),
        metavar="N",
        help="put every Nth tracked frame in a training set",
    )
    add = parser.add_argument_group("video output").add_argument
    add("--effect", choices=list(map(str, Effect)), help=f"default: {Effect.OVERLAY}")
    for name, flag in _VIDEO_FLAGS.items():
        add(
            name,
            dest=flag.field,
            type=create_argument_type(partial(_parse_within_limits, flag)),
            metavar=flag.metavar,
            help=f"{', '.join(EFFECTS_BY_OPTION[flag.field])}: {flag.help}",
        )
    add(
        _IGNORE_MASKS_FLAG,
        dest="uses_masks",
        action="store_false",
        default=None,
        help=f"{', '.join(EFFECTS_BY_OPTION['uses_masks'])}: use the boxes although there are masks",
    )


def apply_export_options(job: Job, arguments: Namespace) -> Job:
    format = select_format(job.output, arguments.format)
    return replace(
        job,
        # The directory "." has no name from which that of a partial file could be made.
        output=job.output if job.output.name else job.output.absolute(),
        format=format,
        labels=tuple(" ".join(label.split()) for label in arguments.label),
        frame_interval=arguments.every or 1,
        video_options=_create_video_options(arguments),
    )


def _parse_within_limits(flag: _VideoFlag, text: str) -> Any:
    value = flag.parse(text)
    if (limits := LIMITS.get(flag.field)) and not limits[0] <= value <= limits[1]:
        raise ValueError(f"{text} must be from {limits[0]:g} to {limits[1]:,.0f}")
    return value


def _create_video_options(arguments: Namespace) -> VideoOptions:
    """Raise ValueError for an option that the effect does not use."""
    effect = Effect(arguments.effect or Effect.OVERLAY)
    names = {flag.field: name for name, flag in _VIDEO_FLAGS.items()} | {"uses_masks": _IGNORE_MASKS_FLAG}
    values = {field: value for field in names if (value := getattr(arguments, field)) is not None}
    for field in values:
        if effect not in EFFECTS_BY_OPTION[field]:
            raise ValueError(f"{names[field]} needs --effect {' or '.join(EFFECTS_BY_OPTION[field])}")
    return VideoOptions(effect=effect, **values)
