"""Reading videos, and writing exports and projects."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import orjson

from dcftrack.app import formats
from dcftrack.app.formats import FORMATS, Trajectory, export
from dcftrack.app.formats.project import load_project, save_project
from dcftrack.app.media import open_clip

from .inputs import FULL_HD, TINY, UHD, SyntheticVideo, create_large_document
from .measurements import Baseline, Measurement
from .sections import Options
from .timing import time_call, time_mean_call


def measure_media(options: Options) -> Iterator[Measurement]:
    videos = [
        SyntheticVideo(TINY, frame_count=options.scale_count(100_000), period=250),
        SyntheticVideo(FULL_HD, 120, period=250),
    ]
    if not options.quick:
        videos += [SyntheticVideo(FULL_HD, 120, period=125, codec="HEVC"), SyntheticVideo(UHD, 240)]
    open_clip(videos[0].video_path).close()  # Loads the library.
    for video in videos:
        yield from _measure_reading(video, options.scale_count(8))


def _measure_reading(video: SyntheticVideo, seek_count: int) -> Iterator[Measurement]:
    path = video.video_path
    reference = cv2.VideoCapture()
    frame_indices = np.random.default_rng(0).integers(0, video.frame_count, seek_count).tolist()
    name = f"{video} {video.codec}, GOP {video.period}"

    def seek_reference(index: int) -> None:
        reference.set(cv2.CAP_PROP_POS_FRAMES, index)
        reference.read()

    open_s = time_call(lambda: open_clip(path).close())
    baseline = time_call(lambda: reference.open(str(path)) and reference.read())
    yield Measurement(
        f"{name}: open {video.frame_count:,} frames", open_s, Baseline("OpenCV, with no index", baseline)
    )
    with open_clip(path) as clip:
        play_s, baseline = (
            time_mean_call(read, range(video.period)) for read in (clip.read, lambda _: reference.read())
        )
        yield Measurement(f"{name}: play, per frame", play_s, Baseline("OpenCV", baseline))
        seek_s, baseline = (time_mean_call(seek, frame_indices) for seek in (clip.read, seek_reference))
        yield Measurement(f"{name}: seek", seek_s, Baseline("OpenCV", baseline))
        backward_s = time_mean_call(clip.read, reversed(range(video.period)))
        yield Measurement(f"{name}: play backward, per frame", backward_s, Baseline("forward", play_s))


def measure_exports(options: Options) -> Iterator[Measurement]:
    document = create_large_document(options.scale_count(100_000), options.tracker)
    trajectories = [Trajectory(target.name, target.track, target.colour) for target in document.targets]
    plain = formats.Measurement(trajectories, document.times, TINY)
    calibrated = replace(plain, calibration=document.settings.calibration)
    jitter = np.random.default_rng(0).uniform(0, 0.004, document.frame_count)
    cases = {name: (plain, name) for name, export_format in FORMATS.items() if export_format.serialize}
    cases["csv, calibrated"] = calibrated, "csv"
    cases["csv, calibrated, uneven times"] = replace(calibrated, times=plain.times + jitter), "csv"

    boxes = np.stack([target.track.boxes for target in document.targets])
    baseline = Baseline(
        "serialising only the boxes",
        time_call(lambda: orjson.dumps(boxes, option=orjson.OPT_SERIALIZE_NUMPY)),
    )
    rows = f"{document.frame_count * len(trajectories):,} rows"
    for name, (measurement, key) in cases.items():
        yield Measurement(f"{rows} as {name}", time_call(export, measurement, Path("export"), key), baseline)
    path = Path("large.dcftrack")
    yield Measurement(f"{rows}: save the project", time_call(save_project, document, path), baseline)
    read_baseline = Baseline("reading its bytes", time_call(path.read_bytes))
    yield Measurement(f"{rows}: load the project", time_call(load_project, path), read_baseline)
