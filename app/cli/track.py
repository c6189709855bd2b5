"""`dcftrack track`: one source, with no window."""

import os
import sys
from argparse import ArgumentError, ArgumentParser, Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..formats import FormatError
from ..formats.files import check_not_input
from ..formats.keyframes import read_keyframes
from ..formats.numbers import parse_integer
from ..formats.typed_values import create_plane, parse_box
from ..jobs.fallback import UnsavedRowsError
from ..jobs.job import Job, JobStatus
from ..jobs.measuring import check_summary_output, write_summary_output
from ..jobs.output import has_content, is_standard_output
from ..jobs.tracking import run_job
from ..media import is_camera, parse_path, request_camera_access
from ..streaming import parse_address
from . import INTERRUPTED, PARTIAL, options
from .argument_types import create_argument_type
from .console import ConsoleJobListener, print_message
from .export_options import add_output_options
from .measure_options import add_measure_options, apply_measure_options
from .signals import interrupt_on_termination


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", help="a video, an image directory, a stream's URL, camera:N or demo:")
    add_targets = parser.add_mutually_exclusive_group(required=True).add_argument
    add_targets(
        "--box",
        action="append",
        default=[],
        type=create_argument_type(parse_box),
        metavar="X,Y,W,H",
        help="a target on the start frame, in pixels from the top-left corner; may be repeated",
    )
    add_targets(
        "--keyframes",
        type=parse_path,
        metavar="FILE",
        help="a CSV with the columns frame,target,x,y,w,h; each target is tracked through its boxes",
    )
    add_output_options(parser, is_required=False)
    add(
        "--send",
        type=create_argument_type(parse_address),
        metavar="ADDRESS",
        help="send each row as it is tracked, to udp://HOST:PORT as JSON or to osc://HOST:PORT",
    )
    add("--name", action="append", default=[], help="a name for each box, in their order")
    frame_index = create_argument_type(parse_integer)
    add(
        "--start",
        type=frame_index,
        default=0,
        metavar="N",
        help="the first frame, from 0, on which each --box is",
    )
    add("--end", type=frame_index, metavar="N", help="the last frame to track; below --start, track backward")
    add("--record", type=parse_path, metavar="VIDEO", help="record a live source, with its timestamps")
    options.add_job_options(parser)
    add_measure_options(parser)


def _add_keyframes(job: Job, path: Path) -> Job:
    if job.names:
        raise ValueError("--name has no effect with --keyframes: the column target gives the names")
    keyframes_by_name = read_keyframes(path)
    check_not_input(job.output, path)
    return replace(job, names=tuple(keyframes_by_name), keyframes=tuple(keyframes_by_name.values()))


def run(arguments: Namespace) -> int:
    if not (arguments.output or arguments.send):
        raise ArgumentError(None, "give -o FILE, or --send ADDRESS")
    (tracker,) = options.parse_tracker_choices([arguments.tracker], arguments).values()
    output = arguments.output or Path(os.devnull)
    job = options.create_job(arguments, arguments.source, arguments.box, output, tracker)
    job = replace(
        apply_measure_options(job, arguments),
        names=tuple(arguments.name),
        start=arguments.start,
        end=arguments.end,
        send_address=arguments.send,
        report=arguments.report,
        recording=arguments.record,
        overwrite=arguments.overwrite,
        plane=create_plane(arguments.plane, arguments.plane_size),
    )
    if arguments.keyframes:
        job = _add_keyframes(job, arguments.keyframes)
    options.check_options_used(arguments, [job])
    if summary_path := arguments.summary:
        if arguments.keyframes:
            check_not_input(summary_path, arguments.keyframes)
        check_summary_output(summary_path, [job], job.overwrite)
    if is_camera(job.source):
        request_camera_access()
    try:
        with interrupt_on_termination(), closing(ConsoleJobListener()) as listener:
            result = run_job(job, listener, summarise=bool(summary_path))
    except UnsavedRowsError as error:
        if is_standard_output(job.output):
            raise
        sys.stdout.writelines(error.generate_csv())
        raise FormatError(f"{error}. The rows are on standard output instead") from None
    for note in result.notes:
        print_message(f"Note: {note}")
    if result.message:
        print_message(result.message)
    if arguments.send:
        print_message(f"Sent {result.summary} to {arguments.send}")
    if files := [file for file in result.files if arguments.output or file != os.devnull]:
        print_message(f"Wrote {result.summary} to {', '.join(files)}")
    # Like the output, an existing summary is not replaced by that of an incomplete run.
    if summary_path and (result.status is JobStatus.DONE or not has_content(summary_path)):
        write_summary_output(result.summary_rows, summary_path, job.format)
        print_message(f"Wrote the summary to {summary_path}")
    return {JobStatus.DONE: 0, JobStatus.PARTIAL: PARTIAL, JobStatus.INTERRUPTED: INTERRUPTED}[result.status]
