"""Follow and stabilise: a window that moves over the frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..media.planar import PlanarImage
from .options import VideoOptions
from .paths import TargetPath, compute_hull

MIN_FOLLOW_TRAVEL = 0.1
"""If the crop could move by less than this fraction of the frame, the automatic zoom is FOLLOW_ZOOM."""
FOLLOW_ZOOM = 1.5
FOLLOW_PADDING = 0.05
"""Between the targets and the crop's edge, as a fraction of the crop."""
CORRECTION_SCALES = (1, 1 / 2, 1 / 4, 1 / 8)
"""The smoothing of successive corrections to the crop's path, relative to `smoothing_s`."""
MAX_STABILISE_ZOOM = 1.3
"""Borders that need a higher automatic zoom are left visible."""


@dataclass(frozen=True)
class FramingEffect:
    origins: np.ndarray
    """(frames, 2) the top-left corner of the window on each of `frames`, in pixels."""
    frames: range
    zoom: float
    output_size: tuple[int, int]
    background: str | None = None
    """None if the window stays inside the frame."""

    def apply(self, image: PlanarImage, frame: int) -> PlanarImage:
        origin = self.origins[frame - self.frames.start]
        return image.warp(origin, self.zoom, self.output_size, self.background)


def plan_follow(
    paths: Sequence[TargetPath], frames: range, size: tuple[int, int], options: VideoOptions
) -> FramingEffect:
    """Return a crop that moves smoothly, stays inside the frame, and contains the targets where they fit."""
    frame_size = np.array(size)
    height = min(size[1], size[0] / options.aspect_ratio)
    output_size = np.rint(np.array([height * options.aspect_ratio, height]) / 2) * 2
    output_size = np.minimum(np.maximum(output_size, 2), frame_size)
    has_travel = (output_size < (1 - MIN_FOLLOW_TRAVEL) * frame_size).any()
    zoom = options.zoom or (1.0 if has_travel else FOLLOW_ZOOM)
    crop_size = output_size / zoom

    # The whole clip is planned, so that the range does not change the framing.
    times = paths[0].times
    bounds = compute_hull([path.interpolate_bounds(np.arange(len(times))) for path in paths])
    centred = (bounds[:, :2] + bounds[:, 2:] - crop_size) / 2
    target_size = bounds[:, 2:] - bounds[:, :2]
    # A target that fills the crop would otherwise pass its jitter to it.
    slack = np.maximum((crop_size - target_size) / 2 - FOLLOW_PADDING * crop_size, FOLLOW_PADDING * crop_size)
    max_origin = frame_size - crop_size
    lower = np.clip(centred - slack, 0, max_origin)
    upper = np.clip(centred + slack, 0, max_origin)
    origins = _smooth_path(np.clip(centred, 0, max_origin), lower, upper, times, options.smoothing_s)
    return FramingEffect(
        origins[frames.start : frames.stop], frames, zoom, (int(output_size[0]), int(output_size[1]))
    )


def plan_stabilisation(
    points: np.ndarray, frames: range, size: tuple[int, int], options: VideoOptions
) -> FramingEffect:
    """Return a window in which the (frames, 2) `points` all have the same position."""
    frame_size = np.array(size)
    low = points.min(axis=0)
    high = points.max(axis=0)
    # The size of the largest window that follows the points and stays inside the frame.
    window_size = frame_size - (high - low)
    is_inside = (low >= 0).all() and (high <= frame_size).all()
    if is_inside and ((options.zoom or MAX_STABILISE_ZOOM) * window_size >= frame_size).all():
        zoom = options.zoom or float((frame_size / window_size).max())
        return FramingEffect(points - low * frame_size / window_size / zoom, frames, zoom, size)
    zoom = options.zoom or 1.0
    return FramingEffect(points - (low + high) / 2 / zoom, frames, zoom, size, options.background)


def interpolate_columns(times: np.ndarray, knot_times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As `np.interp`, for (knots, columns) `values`."""
    return np.column_stack([np.interp(times, knot_times, column) for column in values.T])


def _smooth_path(
    path: np.ndarray, lower: np.ndarray, upper: np.ndarray, times: np.ndarray, sigma_s: float
) -> np.ndarray:
    """Filter a (frames, 2) `path` in time, and keep it from `lower` to `upper` without abrupt stops."""
    if len(times) < 2 or sigma_s == 0:
        return path
    grid, interval = np.linspace(times[0], times[-1], len(times), retstep=True)
    path, grid_lower, grid_upper = (interpolate_columns(grid, times, array) for array in (path, lower, upper))
    sigma = float(sigma_s / interval)
    path = gaussian_filter1d(path, sigma, axis=0, mode="nearest")
    for scale in CORRECTION_SCALES:
        path += _compute_envelope(grid_lower - path, scale * sigma) - _compute_envelope(
            path - grid_upper, scale * sigma
        )
    return np.clip(interpolate_columns(times, grid, path), lower, upper)


def _compute_envelope(values: np.ndarray, sigma: float) -> np.ndarray:
    """Return a smooth, non-negative upper bound of each column of `values`."""
    radius = round(2 * sigma)
    peaks = maximum_filter1d(np.maximum(values, 0), 2 * radius + 1, axis=0, mode="nearest")
    return gaussian_filter1d(peaks, sigma, axis=0, mode="nearest", radius=radius)
