"""The poses of targets that share one blob, found by fitting the union of their silhouettes to it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..runtime.jit import kernel
from .foreground import Blob, measure_colour_distance
from .silhouette import Pose, Silhouette

SEARCH_STAGES = ((6, 4, 1.0, 32), (2, 2, 1 / 3, 96), (1, 1, 1 / 8, 96))
"""The shifts and the angles to each side of the best pose, their spacing in steps, and the point count."""


@dataclass(frozen=True, kw_only=True)
class ContactConfig:
    """Gains are per pixel of a silhouette: 1 on foreground that no other covers, and -1 on background."""

    shared_gain: float = 0.5
    colour_penalty: float = 0.8
    """For a pixel that has another target's colour."""
    colour_scale: float = 30.0
    """In grey levels: how much nearer to that colour a pixel must be for the full penalty."""
    fit_weight: float = 35.0
    """The log likelihood of a mean gain of 1."""
    min_sigma: float = 0.02
    shift_step: float = 0.1
    """In target lengths."""
    angle_step: float = 0.25
    angle_sigma: float = 0.12
    """Both in radians."""
    sweep_count: int = 3


class Member(NamedTuple):
    silhouette: Silhouette
    predicted_centroid: complex
    sigma: float
    length: float
    """Both in pixels."""


class Fit(NamedTuple):
    pose: Pose
    covered_fraction: float
    """Of the silhouette, by those of the other members."""


def fit_contact(config: ContactConfig, blob: Blob, members: list[Member]) -> list[Fit]:
    """Fit each member in turn to what the others leave unexplained, near its predicted pose."""
    origin = complex(blob.points.real.min(), blob.points.imag.min()) - blob.stride * (1 + 1j)
    cells = (blob.points - origin) / blob.stride
    rows, columns = cells.imag.round().astype(int), cells.real.round().astype(int)
    shape = rows.max() + 2, columns.max() + 2
    colour_distances = np.array([measure_colour_distance(blob.colours, m.silhouette.colour) for m in members])
    excess_distances = (colour_distances - colour_distances.min(axis=0)) / config.colour_scale
    penalties = config.colour_penalty * excess_distances.clip(max=1) ** 2

    def render_coverage(member: Member, pose: Pose) -> np.ndarray:
        points = (member.silhouette.get_points(pose) - origin) / blob.stride
        image = np.zeros(shape, np.uint8)
        indices = (part.round().astype(int) for part in (points.imag, points.real))
        image.flat[np.ravel_multi_index(tuple(indices), shape, mode="clip")] = 1
        size = 1 + math.ceil(member.silhouette.sample_stride / blob.stride)
        image = cv2.morphologyEx(image, cv2.MORPH_CLOSE, np.ones((size | 1, size | 1), np.uint8))
        return image[rows, columns].astype(int)

    predictions = [Pose(m.predicted_centroid, m.silhouette.pose.angle + m.silhouette.turn) for m in members]
    poses = predictions.copy()
    coverages = np.array(list(map(render_coverage, members, poses, strict=True)))
    for _ in range(config.sweep_count if len(members) > 1 else 1):
        previous_poses = poses.copy()
        for index, member in enumerate(members):
            is_shared = coverages.sum(axis=0) > coverages[index]
            gains = np.full(shape, -1, np.float32)
            gains[rows, columns] = (
                (np.where(is_shared, config.shared_gain, 1) + 1) * blob.opacities - 1 - penalties[index]
            )
            poses[index] = _search_pose(
                config, gains, origin, blob.stride, member, predictions[index], poses[index]
            )
            coverages[index] = render_coverage(member, poses[index])
        if all(
            abs(a.centroid - b.centroid) < blob.stride for a, b in zip(poses, previous_poses, strict=True)
        ):
            break
    is_shared = coverages.sum(axis=0) > 1
    return [
        Fit(pose, float(coverage[is_shared].sum() / max(coverage.sum(), 1)))
        for pose, coverage in zip(poses, coverages, strict=True)
    ]


def _search_pose(
    config: ContactConfig,
    gains: np.ndarray,
    origin: complex,
    stride: int,
    member: Member,
    prediction: Pose,
    pose: Pose,
) -> Pose:
    """Search from coarse to fine around `pose`. `origin` and `stride` locate the cells of `gains`."""
    points = member.silhouette.get_points(Pose(0j, 0.0)) / stride
    for shift_count, angle_count, spacing, point_count in SEARCH_STAGES:
        offsets = points[np.linspace(0, len(points) - 1, min(len(points), point_count)).astype(int)]
        shifts = np.arange(-shift_count, shift_count + 1) * (spacing * config.shift_step * member.length)
        centroids = pose.centroid + (shifts + 1j * shifts[:, None]).ravel()
        angle_count *= member.silhouette.has_heading
        angles = pose.angle + np.arange(-angle_count, angle_count + 1) * (spacing * config.angle_step)
        scores = np.empty((len(angles), len(centroids)))
        _average_gains(gains, np.exp(1j * angles)[:, None] * offsets, (centroids - origin) / stride, scores)
        scores *= config.fit_weight
        scores -= compute_deviation_cost(
            np.abs(centroids - prediction.centroid)
            / math.hypot(member.sigma, config.min_sigma * member.length)
        )
        scores -= compute_deviation_cost((angles - prediction.angle) / config.angle_sigma)[:, None]
        angle_index, centroid_index = divmod(int(scores.argmax()), len(centroids))
        pose = Pose(complex(centroids[centroid_index]), float(angles[angle_index]))
    return pose


def compute_deviation_cost(sigmas: np.ndarray | float) -> np.ndarray:
    """Return the negative log likelihood under Student's distribution, which allows for outliers."""
    return 2 * np.log1p(np.square(sigmas) / 2)


@kernel
def _average_gains(gains: np.ndarray, offsets: np.ndarray, centres: np.ndarray, out: np.ndarray) -> None:
    """For each row of `offsets` and each centre. The border of `gains` extends beyond it."""
    last_row, last_column = gains.shape[0] - 1, gains.shape[1] - 1
    for angle_index in range(len(offsets)):
        for centre_index in range(len(centres)):
            total = 0.0
            for offset in offsets[angle_index]:
                point = centres[centre_index] + offset
                row = min(max(int(point.imag + 0.5), 0), last_row)
                total += gains[row, min(max(int(point.real + 0.5), 0), last_column)]
            out[angle_index, centre_index] = total / offsets.shape[1]
