"""Angles and distances between targets, and their rates."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from .homography import compute_cross_product
from .kinematics import differentiate_points


class MeasureKind(StrEnum):
    ANGLE = "angle"
    DISTANCE = "distance"


@dataclass(frozen=True)
class Measure:
    """An angle at the second of three targets, that of two against the vertical, or a distance."""

    kind: MeasureKind
    targets: tuple[int, ...]
    """Target ids in a document, and indices of `trajectories` in a `Measurement`."""

    def __post_init__(self) -> None:
        count = len(self.targets)
        if self.kind is MeasureKind.ANGLE and count not in (2, 3):
            raise ValueError(f"an angle needs two or three targets, not {count}")
        if self.kind is MeasureKind.DISTANCE and count != 2:
            raise ValueError(f"a distance needs two targets, not {count}")
        if len(set(self.targets)) < count:
            raise ValueError(f"the targets of the {self.kind} must all differ")

    @property
    def row_target(self) -> int:
        """The target on whose CSV rows the values are."""
        return self.targets[1 if self.kind is MeasureKind.ANGLE else 0]


@dataclass(frozen=True)
class Series:
    """The values of a `Measure` on the frames where all of its targets have a row. NaN where one is lost."""

    name: str
    unit: str
    frames: np.ndarray
    times: np.ndarray
    values: np.ndarray
    """(rows,) unsmoothed."""
    rates: np.ndarray
    """(rows,) smoothed, in `unit` per second."""


def compute_measure(
    kind: MeasureKind,
    frames: np.ndarray,
    positions: list[np.ndarray],
    frame_times: np.ndarray,
    smoothing: float | None = None,
    pixel_length: float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (rows,) values and rates, from each target's (rows, 2) `positions` with y pointing up.

    The angle of three targets is from 0 to 180 degrees. That of two is anticlockwise from the y axis, and
    continuous through full turns. The other arguments are those of `differentiate_points`.
    """

    def compute_rates(values: np.ndarray, resolution: float) -> np.ndarray:
        points = np.column_stack([values, np.zeros_like(values)])
        return differentiate_points(frames, points, frame_times, smoothing, resolution).velocity[:, 0]

    arm = positions[0] - positions[1]
    lengths = np.hypot(*arm.T)
    if kind is MeasureKind.DISTANCE:
        return lengths, compute_rates(lengths, pixel_length)
    is_joint = len(positions) == 3
    base = positions[2] - positions[1] if is_joint else np.array([0.0, 1.0])
    is_defined = lengths * np.hypot(*base.T) > 0
    angles = np.degrees(np.arctan2(compute_cross_product(base, arm), (base * arm).sum(axis=1)))
    angles[~is_defined] = np.nan
    if not is_defined.any():
        return angles, angles
    continuous = angles.copy()
    continuous[is_defined] = np.unwrap(angles[is_defined], period=360)
    # The signed angle is differentiated, since the unsigned one has a cusp at 0 and at 180 degrees.
    rates = compute_rates(continuous, np.degrees(pixel_length / np.median(lengths[is_defined])))
    return (np.abs(angles), np.where(angles < 0, -rates, rates)) if is_joint else (continuous, rates)
