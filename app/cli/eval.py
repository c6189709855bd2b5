"""`dcftrack eval`: evaluate trackers on annotated clips."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from ..evaluation import EvaluationTask, Score, find_clips, run_evaluation_task
from ..evaluation.report import format_summary_table, save_boxes, save_report
from ..formats import check_writable, lock_exclusively, make_directory
from ..formats.typed_values import parse_count
from ..jobs.workers import Failure, run_all
from ..media import parse_path
from . import FAILED, options
from .argument_types import create_argument_type
from .console import create_progress_bar, print_message
from .signals import interrupt_on_termination


def add_arguments(parser: ArgumentParser) -> None:
    positive_integer = create_argument_type(parse_count)
    options.add_clip_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=parse_path,
        default=Path("eval-results"),
        metavar="DIRECTORY",
        help="default: %(default)s",
    )
    parser.add_argument("--frames", type=positive_integer, metavar="N", help="only the first N of each clip")
    parser.add_argument(
        "--starts",
        type=positive_integer,
        default=1,
        metavar="N",
        help="runs per clip; all but the first start from a perturbed box (default: %(default)s)",
    )
    options.add_worker_options(parser)
    options.add_tracker_options(parser, metavar="A,B")


def run(arguments: Namespace) -> int:
    tracker_names = arguments.tracker.replace(",", " ").split() or [arguments.tracker]
    trackers = options.parse_tracker_choices(tracker_names, arguments)
    clips = find_clips(*arguments.clips)
    make_directory(arguments.output)
    check_writable(arguments.output / "scores.csv")
    tasks = [
        EvaluationTask(clip, tracker, arguments.frames, arguments.starts)
        for clip in clips
        for tracker in trackers.values()
    ]
    lock_error = (
        f"another evaluation is writing to {arguments.output}: wait for it, or choose a directory with -o"
    )
    with lock_exclusively(arguments.output / ".lock", lock_error), interrupt_on_termination():
        return _run_tasks(tasks, arguments)


def _run_tasks(tasks: list[EvaluationTask], arguments: Namespace) -> int:
    """Return the exit status. The completed tasks are reported after an interrupt too."""
    scores: dict[str, dict[str, list[Score]]] = {}
    results = run_all(run_evaluation_task, tasks, arguments.workers, arguments.scheduler)
    try:
        with closing(results), create_progress_bar("Evaluating", len(tasks), " tasks") as progress:
            for task_index, result in results:
                clip_name = tasks[task_index].clip.name
                tracker_name = tasks[task_index].tracker.name
                if isinstance(result, Failure):
                    print_message(f"{tracker_name} failed on {clip_name}: {result.message}")
                else:
                    scores.setdefault(tracker_name, {})[clip_name] = result.scores_by_start
                    save_boxes(arguments.output, tracker_name, clip_name, result.boxes_by_start)
                progress.update()
    finally:
        if scores:
            print(format_summary_table(scores))
            save_report(arguments.output, scores)
            print_message(f"The scores, boxes and plots are in {arguments.output}")
    return 0 if sum(map(len, scores.values())) == len(tasks) else FAILED
