"""The commands, each in a subprocess."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dcftrack.app.model.track import ROW
from dcftrack.trackers import warm_up
from support.commands import DCFTRACK_COMMAND

from .inputs import FULL_HD, HD, TINY, UHD, SyntheticVideo
from .measurements import Baseline, Measurement, format_quantity
from .sections import Options
from .timing import (
    CAN_SET_AFFINITY,
    ProcessUsage,
    get_core_count,
    limit_cores,
    measure_frame_baseline,
    measure_import_baseline,
    run_process,
)


def measure_cold_start(options: Options) -> Iterator[Measurement]:
    """With empty caches, so kernels are compiled and networks converted. Downloaded weights are kept."""
    video = SyntheticVideo(TINY)
    cache_directory = str(Path("cache").absolute())
    first, second = (
        run_track_command(
            options.tracker, video, 0, 1, NUMBA_CACHE_DIR=cache_directory, DCFTRACK_CACHE=cache_directory
        )
        for _ in range(2)
    )
    yield Measurement(
        f"{options.tracker}: first start", first.seconds, Baseline("the second start", second.seconds)
    )


def measure_track_command(options: Options) -> Iterator[Measurement]:
    name = options.tracker
    for tracker in dict.fromkeys(("mosse", "eco-hc", name)):
        warm_up(tracker)
    libraries_baseline = measure_import_baseline("av, cv2, numba")
    python_baseline = measure_import_baseline("argparse")
    yield Measurement("--help", run_process(*DCFTRACK_COMMAND, "--help").seconds, python_baseline)
    for tracker in dict.fromkeys(("eco-hc", name)):
        yield Measurement(
            f"{tracker}: start-up",
            run_track_command(tracker, SyntheticVideo(TINY), 0, 1).seconds,
            libraries_baseline,
        )

    runs = [
        (SyntheticVideo(TINY), 500, 1),
        (SyntheticVideo(HD, 90), 600, 1),
        (SyntheticVideo(HD, 60, 20), 600, 1),
    ]
    if not options.quick:
        runs += [
            (SyntheticVideo(FULL_HD, 120, period=125, codec="HEVC"), 250, direction) for direction in (1, -1)
        ]
        runs += [(SyntheticVideo(UHD, 240), 200, 1)]
    for video, frame_count, direction in runs:
        first, last = (0, options.scale_count(frame_count) - 1)[::direction]
        startup_s, total_s = (
            run_track_command(name, video, first, end).seconds for end in (first + direction, last)
        )
        suffix = ", backward" if direction < 0 else ""
        description = f"{name}, {video} {video.codec}, {video.target_count} target(s){suffix}, per frame"
        note = f"{abs(last - first) + 1} frames in {format_quantity(total_s)}"
        yield Measurement(
            description,
            (total_s - startup_s) / (abs(last - first) - 1),
            measure_frame_baseline(name, video),
            note,
        )

    short, long = (
        SyntheticVideo(TINY, frame_count=options.scale_count(frame_count))
        for frame_count in (10_000, 100_000)
    )
    short_mb, long_mb = (
        run_track_command("mosse", video, 0, video.frame_count - 1).peak_mb for video in (short, long)
    )
    rows_mb = ROW.itemsize * (long.frame_count - short.frame_count) / 1e6
    baseline = Baseline(f"{short.frame_count:,} frames, plus the additional rows", short_mb + rows_mb)
    yield Measurement(f"mosse: peak memory for {long.frame_count:,} frames", long_mb, baseline, unit="MB")


def measure_batch_commands(options: Options) -> Iterator[Measurement]:
    name = options.trackers[0] if options.trackers else "eco-hc"
    job_count = 4
    video = SyntheticVideo((854, 480), 60, frame_count=options.scale_count(1000))
    clips = write_annotated_clips(video, job_count)
    rows = [f"{path},{_format_box(video.get_boxes(0)[0])}\n" for path in sorted(clips.glob("*.mp4"))]
    Path("jobs.csv").write_text("".join(["video,x,y,w,h\n", *rows]))
    warm_up(name)

    def time_command(arguments: tuple[object, ...], count: int) -> float:
        with limit_cores(count):
            return run_process(*DCFTRACK_COMMAND, *arguments, "--tracker", name).seconds

    for arguments in (("batch", "jobs.csv", "--redo"), ("eval", clips)):
        baseline = (
            Baseline("half the time on one core", time_command(arguments, 1) / 2)
            if CAN_SET_AFFINITY and get_core_count() > 1
            else None
        )
        yield Measurement(
            f"{arguments[0]}: {job_count} clips of {video.frame_count} frames with {name}",
            time_command(arguments, 2),
            baseline,
        )


def write_annotated_clips(video: SyntheticVideo, count: int) -> Path:
    """Return a directory of `count` copies of `video`, each with its box file."""
    directory = Path("clips")
    directory.mkdir()
    for index in range(count):
        shutil.copy(video.video_path, directory / f"{index}.mp4")
        np.savetxt(
            directory / f"{index}.txt", [video.get_boxes(n)[0] for n in range(video.frame_count)], "%g", ","
        )
    return directory


def run_track_command(
    tracker: str, video: SyntheticVideo, first: int, last: int, **environment: str
) -> ProcessUsage:
    boxes = [f"--box={_format_box(box)}" for box in video.get_boxes(first)]
    arguments = (
        "track",
        video.video_path,
        *boxes,
        "--tracker",
        tracker,
        "-o",
        "out.csv",
        "--start",
        first,
        "--end",
        last,
    )
    return run_process(*DCFTRACK_COMMAND, *arguments, **environment)


def _format_box(box: tuple[float, ...]) -> str:
    return ",".join(map(str, box))
