"""Camera-motion compensation and the summary table."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from dcftrack.app import formats
from dcftrack.app.analysis.camera import CameraEstimator
from dcftrack.app.analysis.zones import Zone
from dcftrack.app.formats.summary import compute_summary_rows, write_summary
from support.camera_scenes import Wall, create_shaky_pan

from .inputs import FULL_HD, create_large_document
from .measurements import Baseline, Measurement
from .sections import Options
from .timing import time_call, time_mean_call

ZONES = (
    Zone.from_numbers("rectangle", (0, 0, 80, 120)),
    Zone.from_numbers("circle", (80, 60, 8)),
    Zone.from_numbers("polygon", (70, 50, 90, 45, 100, 60, 90, 75, 80, 62, 70, 70)),
)


def measure_analysis(options: Options) -> Iterator[Measurement]:
    yield _measure_camera_motion(options.scale_count(90))
    yield _measure_summary(options.scale_count(100_000), options.tracker)


def _measure_camera_motion(frame_count: int) -> Measurement:
    """The mean includes the frames that become references."""
    transforms = create_shaky_pan(FULL_HD, 0.3 * np.arange(frame_count), shake=0.1)
    first_image, *images = map(Wall(FULL_HD).render_view, transforms)
    boxes = np.array([(900, 500, 120, 200)])
    estimator = CameraEstimator()
    estimator.estimate_transform(first_image, boxes)
    frame_s = time_mean_call(lambda image: estimator.estimate_transform(image, boxes), images)
    grey_s = time_mean_call(lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), images)
    return Measurement("1920x1080 camera motion, per frame", frame_s, Baseline("conversion to grey", grey_s))


def _measure_summary(frame_count: int, tracker: str) -> Measurement:
    measurement = replace(
        formats.Measurement.from_document(create_large_document(frame_count, tracker)), zones=ZONES
    )
    trajectories = measurement.trajectories
    measurement.compute_summary(trajectories[0])  # Loads the kernels.
    summary_s = time_call(
        lambda: write_summary(compute_summary_rows(replace(measurement)), Path("summary.csv"))
    )
    motion_s = time_call(lambda: list(map(measurement.compute_motion, trajectories)))
    return Measurement(
        f"{len(measurement.times) * len(trajectories):,} rows: the summary with {len(ZONES)} zones",
        summary_s,
        Baseline("their velocities", motion_s),
    )
