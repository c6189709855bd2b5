"""The export formats by name."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...trackers.progress import ProgressCallback, ignore_progress
from ..effects.options import DEFAULT_VIDEO_OPTIONS, VideoOptions
from .animation import generate_after_effects, generate_blender
from .cells import SEMICOLON
from .cvat import generate_cvat
from .datasets.export import DATASET_FORMATS, DatasetFormat
from .datasets.selection import DEFAULT_DATASET_OPTIONS, DatasetOptions
from .files import FormatError, check_not_input, write_atomically
from .json_lines import generate_json_lines
from .measurement import PROGRESS_DESCRIPTION, Measurement
from .project import SUFFIX as PROJECT_SUFFIX
from .project import save_project
from .tables import generate_csv, generate_deeplabcut, generate_mot, generate_otb
from .video import VideoPlan, write_video

PROJECT_FORMAT = "project"


@dataclass(frozen=True)
class ExportRequest:
    """The arguments of `export`, for a format's writer."""

    measurement: Measurement
    path: Path
    progress: ProgressCallback
    options: VideoOptions
    report_note: Callable[[str], object]
    dataset_options: DatasetOptions


Serializer = Callable[[Measurement, ProgressCallback], Iterator[bytes]]


@dataclass(frozen=True)
class Format:
    label: str
    suffix: str
    """Empty for a directory."""
    write: Callable[[ExportRequest], list[Path]]
    serialize: Serializer | None = None
    """The content of one file, if the format is text."""
    needs_clip: bool = False
    has_file_per_target: bool = False


def _create_text_format(label: str, suffix: str, serialize: Serializer) -> Format:
    def write(request: ExportRequest) -> list[Path]:
        with write_atomically(request.path) as temporary_path, temporary_path.open("wb") as file:
            file.writelines(serialize(request.measurement, request.progress))
        return [request.path]

    return Format(label, suffix, write, serialize)


def _create_single_target_format(label: str, suffix: str, serialize: Serializer) -> Format:
    def write(request: ExportRequest) -> list[Path]:
        trajectories = request.measurement.trajectories
        paths = _number_paths(request.path, len(trajectories))
        with ExitStack() as stack:
            for index, (trajectory, path) in enumerate(zip(trajectories, paths, strict=True)):
                request.progress(PROGRESS_DESCRIPTION, index / len(trajectories))
                text = serialize(replace(request.measurement, trajectories=[trajectory]), ignore_progress)
                stack.enter_context(write_atomically(path)).write_bytes(b"".join(text))
        return paths

    return Format(label, suffix, write, serialize, has_file_per_target=True)


def _number_paths(path: Path, count: int) -> list[Path]:
    return (
        [path.with_stem(f"{path.stem}.{number}") for number in range(1, count + 1)] if count > 1 else [path]
    )


def list_export_paths(path: Path, format: str, target_count: int) -> list[Path]:
    """The files that `export` writes."""
    return _number_paths(path, target_count if FORMATS[format].has_file_per_target else 1)


def _write_video(request: ExportRequest) -> list[Path]:
    plan = VideoPlan(request.measurement, request.options)
    write_video(plan, request.path, request.progress, request.report_note)
    return [request.path]


def _create_dataset_format(dataset_format: DatasetFormat) -> Format:
    def write(request: ExportRequest) -> list[Path]:
        for note in dataset_format.write(
            request.measurement, request.path, request.dataset_options, request.progress
        ):
            request.report_note(note)
        return [request.path]

    return Format(dataset_format.label, "", write, needs_clip=True)


def _write_project(request: ExportRequest) -> list[Path]:
    if request.measurement.document is None:
        raise FormatError("a project needs a measurement that is created by Measurement.from_document")
    request.progress(PROGRESS_DESCRIPTION, 0)
    save_project(request.measurement.document, request.path)
    return [request.path]


FORMATS = {
    "csv": _create_text_format("CSV", ".csv", generate_csv),
    "csv-semicolon": _create_text_format(
        "CSV with semicolons and decimal commas", ".csv", partial(generate_csv, dialect=SEMICOLON)
    ),
    "jsonl": _create_text_format("JSON Lines", ".jsonl", generate_json_lines),
    "mot": _create_text_format("MOTChallenge", ".txt", generate_mot),
    "otb": _create_single_target_format("OTB boxes", ".txt", generate_otb),
    "cvat": _create_text_format("CVAT for video", ".xml", generate_cvat),
    "deeplabcut": _create_text_format("DeepLabCut", ".csv", generate_deeplabcut),
    "after-effects": _create_single_target_format("After Effects keyframes", ".txt", generate_after_effects),
    "blender": _create_text_format("Blender keyframes", ".py", generate_blender),
    "video": Format("Video", ".mp4", _write_video, needs_clip=True),
    **{name: _create_dataset_format(dataset_format) for name, dataset_format in DATASET_FORMATS.items()},
    PROJECT_FORMAT: Format("Project", PROJECT_SUFFIX, _write_project),
}


def check_has_rows(measurement: Measurement) -> None:
    if not any(trajectory.track.filled.any() for trajectory in measurement.trajectories):
        raise FormatError("there is nothing to export yet: no frame has been tracked")


def export(
    measurement: Measurement,
    path: Path,
    format: str = "csv",
    progress: ProgressCallback = ignore_progress,
    options: VideoOptions = DEFAULT_VIDEO_OPTIONS,
    report_note: Callable[[str], object] = lambda _: None,
    dataset_options: DatasetOptions = DEFAULT_DATASET_OPTIONS,
) -> list[Path]:
    """Write atomically, and return the files written. Raises FormatError.

    `progress` may raise to cancel the export, which then leaves no file. `options` apply to a video.
    `report_note` receives sentences for the user, such as the frames that an effect could not cover.
    """
    check_has_rows(measurement)
    if measurement.clip:
        check_not_input(path, Path(measurement.clip.location))
    return FORMATS[format].write(
        ExportRequest(measurement, path, progress, options, report_note, dataset_options)
    )
