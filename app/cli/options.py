"""Options that several commands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from ...trackers import DEFAULT_TRACKER, Box, describe
from ...trackers import names as list_tracker_names
from ...trackers.networks.devices import DEVICES
from ..formats import FORMATS
from ..formats.datasets.export import DATASET_FORMATS
from ..formats.exports import PROJECT_FORMAT
from ..formats.numbers import parse_number
from ..formats.typed_values import parse_count, parse_origin, parse_positive
from ..jobs.job import Job
from ..media import parse_path
from ..model.target import MASKS_PARAMETER, TrackerChoice
from .argument_types import create_argument_type
from .console import print_message
from .export_options import add_export_options, apply_export_options

_MEASURED_FORMATS = ("csv", "csv-semicolon", "jsonl", PROJECT_FORMAT)
_SUMMARY_SETTINGS = (
    "units_per_pixel",
    "unit",
    "plane",
    "plane_size",
    "camera_motion",
    "capture_fps",
    "smoothing",
    "zone",
)
_MEASURED_SETTINGS = (*_SUMMARY_SETTINGS, "origin", "angle", "distance")
FORMATS_BY_EXPORT_SETTING = {
    "label": (*_MEASURED_FORMATS, "mot", "cvat", *DATASET_FORMATS),
    "every": tuple(DATASET_FORMATS),
    # Every other option of a video needs --effect.
    **dict.fromkeys(("effect", "trail_frames"), ("video",)),
}
_FORMATS_BY_SETTING = {
    **dict.fromkeys(_MEASURED_SETTINGS, _MEASURED_FORMATS),
    "name": tuple(name for name in FORMATS if name not in ("mot", "otb", "after-effects")),
    **FORMATS_BY_EXPORT_SETTING,
}
"""The settings that affect only some formats."""


def parse_seconds(text: str) -> float:
    if (number := parse_number(text)) < 0:
        raise ValueError(f"{text} must not be negative")
    return number


def add_clip_arguments(parser: ArgumentParser) -> None:
    help_text = "videos with box files, or OTB, VOT, GOT-10k, LaSOT or UAV123 directories"
    parser.add_argument("clips", nargs="+", type=parse_path, help=help_text)


def add_tracker_options(parser: ArgumentParser, metavar: str = "NAME") -> None:
    group = parser.add_argument_group("tracker")
    group.add_argument(
        "--tracker",
        default=DEFAULT_TRACKER,
        metavar=metavar,
        help="see `dcftrack trackers` (default: %(default)s)",
    )
    group.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a tracker parameter, as `dcftrack trackers NAME` lists them; may be repeated",
    )
    group.add_argument(
        "--masks",
        action="append_const",
        dest="set",
        const=f"{MASKS_PARAMETER}=true",
        help=f"also find masks, rotated boxes and headings; the same as --set {MASKS_PARAMETER}=true",
    )
    group.add_argument("--device", choices=DEVICES, help="where a deep network runs")


def parse_tracker_choices(names: Sequence[str], arguments: Namespace) -> dict[str, TrackerChoice]:
    """Each tracker with the `--set` values of its parameters. Raises for a name that no tracker has."""
    settings = {}
    for setting in arguments.set:
        key, separator, text = setting.partition("=")
        if not separator:
            raise ValueError(f"--set takes NAME=VALUE, not {setting!r}")
        settings[key.strip().replace("-", "_")] = text.strip()
    parameters_by_tracker = {
        name: {parameter.name: parameter for parameter in describe(name, thresholds=True)} for name in names
    }
    available = {key for parameters in parameters_by_tracker.values() for key in parameters}
    if MASKS_PARAMETER in settings:
        _check_mask_support(names)
    if unknown := settings.keys() - available:
        choices_text = ", ".join(sorted(key for key in available if ("." in key) == ("." in min(unknown))))
        hint = f"The choices are {choices_text}"
        raise ValueError(f"{' or '.join(parameters_by_tracker)} has no parameter {min(unknown)!r}. {hint}")
    if arguments.device:
        if settings.setdefault("device", arguments.device) != arguments.device:
            raise ValueError(f"--device {arguments.device} contradicts --set device={settings['device']}")
        if "device" not in available and arguments.device not in ("auto", "cpu"):
            print_message(f"Note: {', '.join(parameters_by_tracker)} has no network, and runs on the CPU.")
    choices = {}
    for name, parameters in parameters_by_tracker.items():
        values = (
            (key, parameters[key].parse_value(text)) for key, text in settings.items() if key in parameters
        )
        choices[name] = TrackerChoice(name, tuple(sorted(values)))
    return choices


def _check_mask_support(names: Sequence[str]) -> None:
    """Raise if none of the trackers has masks, and note those that will run without."""
    unsupported = [name for name in names if not TrackerChoice(name).supports_masks]
    if len(unsupported) == len(names):
        supported = ", ".join(name for name in list_tracker_names() if TrackerChoice(name).supports_masks)
        raise ValueError(f"{' or '.join(names)} cannot give masks. The trackers that can: {supported}")
    if unsupported:
        print_message(f"Note: these trackers give no masks: {', '.join(unsupported)}.")


def add_job_options(parser: ArgumentParser) -> None:
    add_export_options(parser)
    parser.add_argument(
        "--step", type=create_argument_type(parse_count), default=1, metavar="N", help="track every Nth frame"
    )
    parser.add_argument(
        "--stop-when-lost",
        type=create_argument_type(parse_count),
        metavar="N",
        help="stop after N frames with no target",
    )
    add_tracker_options(parser)
    add_unit_option = parser.add_argument_group("real units").add_argument
    add_unit_option(
        "--units-per-pixel",
        type=create_argument_type(parse_positive),
        metavar="U",
        help="adds the pos, vel and acc columns",
    )
    add_unit_option("--unit", help=f"the name of that unit (default: {Job.unit})")
    add_unit_option(
        "--origin",
        type=create_argument_type(parse_origin),
        metavar="X,Y",
        help="in pixels (default: the image's bottom-left corner, or the plane's first corner)",
    )
    add_unit_option(
        "--capture-fps",
        type=create_argument_type(parse_positive),
        metavar="F",
        help="the rate at which the video was captured",
    )
    add_unit_option(
        "--smoothing",
        type=create_argument_type(parse_seconds),
        metavar="SECONDS",
        help="for vel and acc (default: automatic)",
    )


def create_job(
    arguments: Namespace, source: str, boxes: Sequence[Box], output: Path, tracker: TrackerChoice
) -> Job:
    job = Job(
        source,
        tuple(boxes),
        output,
        tracker,
        step=arguments.step,
        stop_when_lost=arguments.stop_when_lost,
        units_per_pixel=arguments.units_per_pixel,
        unit=arguments.unit or Job.unit,
        origin=arguments.origin,
        capture_fps=arguments.capture_fps,
        smoothing=arguments.smoothing,
    )
    return apply_export_options(job, arguments)


def is_setting_used(setting: str, format: str, has_summary: bool) -> bool:
    if has_summary and setting in (*_SUMMARY_SETTINGS, "name"):
        return True
    return format in _FORMATS_BY_SETTING.get(setting, FORMATS)


def check_formats_affected(
    arguments: Namespace, formats_by_setting: Mapping[str, Sequence[str]], formats: Collection[str]
) -> None:
    """Raise ValueError for an option in `formats_by_setting` that affects none of `formats`."""
    for setting, affected in formats_by_setting.items():
        if _is_given(arguments, setting) and not any(format in affected for format in formats):
            actual = " or ".join(sorted(formats))
            raise ValueError(
                f"{_get_flag(setting)} has no effect on format {actual}, only on {', '.join(affected)}"
            )


def _is_given(arguments: Namespace, setting: str) -> bool:
    value = getattr(arguments, setting, None)
    return value not in (None, []) and value is not False


def _get_flag(setting: str) -> str:
    return "--trail" if setting == "trail_frames" else f"--{setting.replace('_', '-')}"


def check_options_used(arguments: Namespace, jobs: Collection[Job]) -> None:
    """Raise ValueError for an option that affects none of `jobs`."""
    has_report = any(job.report for job in jobs)
    used_settings = {*_SUMMARY_SETTINGS, "name"} if arguments.summary else set()
    if has_report:
        used_settings |= {*_MEASURED_SETTINGS, "name"}
    if any(job.send_address for job in jobs):
        used_settings |= {"name", "label", "capture_fps"}
    remaining = {key: value for key, value in _FORMATS_BY_SETTING.items() if key not in used_settings}
    formats = {
        job.send_address.scheme if job.send_address and not arguments.output else job.format for job in jobs
    }
    check_formats_affected(arguments, remaining, formats)
    for setting in filter(partial(_is_given, arguments), ("unit", "origin", "smoothing")):
        affected_jobs = [
            job for job in jobs if setting in used_settings or is_setting_used(setting, job.format, False)
        ]
        has_rates = (
            has_report
            or arguments.summary
            or arguments.camera_motion
            or arguments.angle
            or arguments.distance
        )
        needs_calibration = setting != "smoothing" or not has_rates
        if needs_calibration and not any(job.is_calibrated for job in affected_jobs):
            raise ValueError(
                f"--{setting} has no effect without a calibration: add --units-per-pixel or --plane"
            )


def add_worker_options(parser: ArgumentParser) -> None:
    add_option = parser.add_mutually_exclusive_group().add_argument
    add_option(
        "--workers",
        type=create_argument_type(parse_count),
        metavar="N",
        help="processes to use (default: one per core)",
    )
    add_option(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, which must see the same files"
    )
