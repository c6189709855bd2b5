"""`dcftrack export`: a project in another format, with no window and no tracking."""

from argparse import ArgumentParser, Namespace
from contextlib import closing, nullcontext
from dataclasses import replace
from threading import Event

from ..formats import FORMATS, FormatError, Measurement
from ..formats.datasets.export import DATASET_FORMATS
from ..formats.files import check_not_input
from ..formats.numbers import parse_integer
from ..formats.summary import compute_summary_rows
from ..jobs.job import Job
from ..jobs.measuring import check_summary_output, write_summary_output
from ..jobs.output import check_output, write_output
from ..jobs.report import check_report_output, write_report_output
from ..media import Clip, parse_path
from ..model.document import Document
from ..session.opening import open_matching_clip, open_project
from .argument_types import create_argument_type
from .console import ConsoleJobListener, print_message
from .export_options import add_export_options, add_output_options, apply_export_options
from .options import FORMATS_BY_EXPORT_SETTING, check_formats_affected
from .signals import interrupt_on_termination

_FORMATS_BY_SETTING = {
    **FORMATS_BY_EXPORT_SETTING,
    **dict.fromkeys(("start", "end"), ("video", *DATASET_FORMATS)),
    "target": ("video",),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=parse_path, help="a .dcftrack file")
    add_output_options(parser, is_required=True)
    add("--summary", type=parse_path, metavar="FILE", help="write a CSV with one row of totals per target")
    add("--video", type=parse_path, metavar="FILE", help="the project's video, if it has moved")
    frame_index = create_argument_type(parse_integer)
    add("--start", type=frame_index, metavar="N", help="the first frame of a video or a training set")
    add("--end", type=frame_index, metavar="N", help="its last frame")
    add(
        "--target",
        action="append",
        default=[],
        metavar="NAME",
        help="apply a video's effect only to this target; may be repeated",
    )
    add_export_options(parser)


def run(arguments: Namespace) -> int:
    opened = open_project(arguments.project, Event())
    document = opened.document
    clip = opened.source if isinstance(opened.source, Clip) else None
    if arguments.video:
        if clip:
            clip.close()
        clip = open_matching_clip(document.video, str(arguments.video), Event())
        document.link_video(replace(document.video, location=clip.location), clip.times)
    with clip or nullcontext(), interrupt_on_termination():
        job = _create_job(arguments, document)
        if clip is None and FORMATS[job.format].needs_clip:
            error = opened.video_error
            cause = f"{error}. Give it with --video" if error else "it was tracked live without a recording"
            raise FormatError(f"format {job.format} needs the project's video: {cause}")
        _check_outputs(job, arguments)
        if job.labels:
            targets = zip(document.targets, job.target_labels, strict=True)
            labelled = tuple(replace(target, label=label) for target, label in targets)
            document.settings = replace(document.settings, targets=labelled)
        if document.settings.pending_spans:
            print_message(
                "Note: The project was saved before a correction was tracked. Open it to complete that."
            )
        _write_outputs(job, Measurement.from_document(document, clip), arguments)
    return 0


def _create_job(arguments: Namespace, document: Document) -> Job:
    """Return a job without boxes, which describes only the outputs."""
    names = tuple(target.name for target in document.targets)
    job = Job(
        document.video.location,
        (),
        arguments.output,
        names=names,
        start=arguments.start or 0,
        end=arguments.end,
        overwrite=arguments.overwrite,
        report=arguments.report,
    )
    if job.is_backward:
        raise ValueError(f"the end {job.end} must not be before the start {job.start}")
    job = apply_export_options(job, arguments)
    check_formats_affected(arguments, _FORMATS_BY_SETTING, {job.format})
    if unknown := [name for name in arguments.target if name not in names]:
        available = ", ".join(map(repr, names))
        raise ValueError(f"--target: no target is called {unknown[0]!r}. The targets are {available}")
    indices = tuple(index for index, name in enumerate(names) if name in arguments.target)
    return replace(job, video_options=replace(job.video_options, target_indices=indices or None))


def _check_outputs(job: Job, arguments: Namespace) -> None:
    for path in filter(None, (job.output, job.report, arguments.summary)):
        check_not_input(path, arguments.project)
    check_output(job)
    check_report_output(job)
    if arguments.summary:
        check_summary_output(arguments.summary, [job], job.overwrite)


def _write_outputs(job: Job, measurement: Measurement, arguments: Namespace) -> None:
    notes = [] if FORMATS[job.format].needs_clip else list(measurement.notes)
    with closing(ConsoleJobListener()) as listener:
        paths = write_output(job, measurement, listener.report_preparation, notes.append)
    for note in notes:
        print_message(f"Note: {note}")
    print_message(f"Wrote {', '.join(map(str, paths))}")
    if arguments.summary:
        write_summary_output(compute_summary_rows(measurement), arguments.summary, job.format)
        print_message(f"Wrote the summary to {arguments.summary}")
    if job.report:
        write_report_output(measurement, job.report)
        print_message(f"Wrote the report to {job.report}")
