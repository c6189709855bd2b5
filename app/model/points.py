"""The measured point, which turns with its target where rows have a heading."""

import numpy as np

from ..analysis.calibration import Point
from ..analysis.kinematics import CENTRE, get_box_points
from .headings import HeadingStitcher
from .masks import MOMENTS_COLUMN
from .track import Track, has_box

MAX_ALIGNMENT_ERROR_DEGREES = 1.0
"""Within this of a whole number of quarter turns, a box's diagonal measures the target's scale."""


class PointLocator:
    """Locates `point`, in fractions of the box on `point_frame`, on any frame of `track`.

    On a row without a heading, and without a `point_frame`, the point has the same fractions of each box.
    Creating a locator takes time proportional to the track's length; `locate_points` does not.
    """

    def __init__(self, track: Track, point: Point = CENTRE, point_frame: int | None = None) -> None:
        self._track = track
        self._point = point
        self._stitcher: HeadingStitcher | None = None
        self._reference_frame: int | None = None
        """The nearest frame to `point_frame` that has a heading."""
        if point == CENTRE or point_frame is None:
            return
        self._stitcher = HeadingStitcher.from_track(track)
        if not self._stitcher.offsets:
            return
        headings = self._stitcher.get_headings(track, np.arange(len(track)))
        frames = np.flatnonzero(~np.isnan(headings))
        self._reference_frame = reference = int(frames[np.abs(frames - point_frame).argmin()])
        self._reference_heading = headings[reference]
        self._reference_box = track.boxes[reference].copy()
        self._reference_moments = track.get_values(MOMENTS_COLUMN, np.array([reference]))[0]
        alignment_errors = np.abs((headings - self._reference_heading + 45) % 90 - 45)
        self._aligned_frames = np.flatnonzero(alignment_errors < MAX_ALIGNMENT_ERROR_DEGREES).astype(float)
        self._aligned_scales = self._compute_diagonal_ratios(track.boxes[self._aligned_frames.astype(int)])

    def covers_frames(self, frames: np.ndarray) -> bool:
        """Return False if a tracker has started afresh on `frames` since this locator was created."""
        return self._stitcher is None or self._stitcher.covers_frames(self._track, frames)

    def locate_points(self, frames: np.ndarray) -> np.ndarray:
        """Return the (frames, 2) positions in pixels on the ascending `frames`. NaN without a box."""
        rows = self._track.rows.take(frames)
        points = np.where(has_box(rows)[:, None], get_box_points(rows["box"], self._point), np.nan)
        if self._stitcher is None or self._reference_frame is None:
            return points
        turns = np.radians(self._stitcher.get_headings(self._track, frames) - self._reference_heading)
        moments = self._track.get_values(MOMENTS_COLUMN, frames)
        reference_point = get_box_points(self._reference_box, self._point)
        # Each estimate is NaN where its inputs are missing, and is better than the one before it.
        with np.errstate(divide="ignore", invalid="ignore"):
            for centres, offset, scales in (
                (
                    get_box_points(rows["box"]),
                    reference_point - get_box_points(self._reference_box),
                    self._estimate_box_scales(frames, rows["box"], turns),
                ),
                (
                    moments[:, :2],
                    reference_point - self._reference_moments[:2],
                    np.sqrt(moments[:, 2] / self._reference_moments[2]),
                ),
            ):
                turned = complex(*offset) * scales * np.exp(1j * turns)
                estimates = centres + np.column_stack([turned.real, turned.imag])
                points = np.where(np.isfinite(estimates), estimates, points)
        return points

    def _estimate_box_scales(self, frames: np.ndarray, boxes: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """Return the target's size relative to the reference frame, from upright boxes alone.

        A turn alone can change a box's diagonal by a factor of up to |cos| + |sin|, depending on the shape.
        Within that range, the scale is interpolated between the frames where the factor is 1.
        """
        ratios = self._compute_diagonal_ratios(boxes)
        max_factors = np.abs(np.cos(turns)) + np.abs(np.sin(turns))
        scales = np.interp(frames, self._aligned_frames, self._aligned_scales)
        return scales.clip(ratios / max_factors, ratios * max_factors)

    def _compute_diagonal_ratios(self, boxes: np.ndarray) -> np.ndarray:
        return np.hypot(boxes[:, 2], boxes[:, 3]) / (np.hypot(*self._reference_box[2:]) or 1)


def get_box_fractions(track: Track, frame: int, position: Point) -> Point:
    """Return `position`, in pixels, as fractions of the width and height of the box on `frame`."""
    x, y, w, h = track.boxes[frame].tolist()
    return float(position[0] - x) / w, float(position[1] - y) / h


def transfer_point(track: Track, point: Point, point_frame: int | None, frame: int) -> Point:
    """Return the same point of the target as fractions of the box on `frame`."""
    if point == CENTRE or point_frame is None:
        return point
    x, y = PointLocator(track, point, point_frame).locate_points(np.array([frame]))[0].tolist()
    return get_box_fractions(track, frame, (x, y))
