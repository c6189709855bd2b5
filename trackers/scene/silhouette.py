"""What a target looks like as a blob, and how its box follows from one."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry import MIN_INITIAL_BOX_SIZE, Box
from .background import Background
from .foreground import Blob, ForegroundConfig, find_blobs, fit_palette, measure_colour_distance
from .pixels import Grid, PixelReader, get_centre, pad_box


@dataclass(frozen=True, kw_only=True)
class SilhouetteConfig:
    resolution: int = 20
    """At least this many samples along the mean side of a box that has them."""
    min_fill: float = 0.12
    """The least area of a target's blob, as a fraction of its box."""
    min_span: float = 0.55
    """The least fraction of the box's width and height that the blob spans."""
    max_clutter: float = 0.35
    """The most foreground in the box beside the target's blob, as a fraction of that blob."""
    max_similar_fraction: float = 0.08
    """The largest fraction of the pixels around the box that may have the target's colours."""
    min_elongation: float = 1.4
    """The ratio of length to width from which a blob has a heading."""
    min_skewness: float = 0.25
    """From this skewness, the shape tells head from tail."""
    learning_rate: float = 0.2
    """Per frame, of the mass, the colour and the rate of turn."""


class Pose(NamedTuple):
    centroid: complex
    angle: float
    """In radians, clockwise on screen, and continuous through full turns."""


class Silhouette:
    def __init__(self, config: SilhouetteConfig, palette: np.ndarray, blob: Blob, box: Box) -> None:
        self._config = config
        self.palette = palette
        self.stride = blob.stride
        self.mass = self._accepted_mass = blob.mass
        self.colour = blob.colour
        self.has_heading = blob.moments.elongation > config.min_elongation
        self.pose = Pose(blob.centroid, blob.moments.axis if self.has_heading else 0.0)
        self.turn = 0.0
        """The recent change of the angle per frame."""
        self._first_elongation = blob.moments.elongation
        self._skewness = blob.moments.skewness
        self._blob, self._blob_angle = blob, self.pose.angle
        """The last view of the target alone."""
        self._box_offset = (get_centre(box) - blob.centroid) * cmath.rect(1, -self.pose.angle)
        self._box_margin = complex(box.w, box.h) - blob.moments.compute_extent()

    @property
    def mass_change(self) -> float:
        """The factor, at least 1, between the recent mass and the last that was accepted."""
        return _compute_factor(self.mass, self._accepted_mass)

    @property
    def deformation(self) -> float:
        """The factor, at least 1, between the last elongation and the first."""
        return _compute_factor(self._blob.moments.elongation, self._first_elongation)

    @property
    def has_head(self) -> bool:
        return abs(self._skewness) >= self._config.min_skewness

    @property
    def head_angle(self) -> float:
        """The direction of the thick end, in radians."""
        return self.pose.angle + math.pi * (self._skewness > 0)

    @property
    def sample_stride(self) -> int:
        """The spacing of `get_points`, in pixels."""
        return self._blob.stride

    @property
    def box_offset(self) -> complex:
        """From the centroid to the centre of the box."""
        return self._box_offset * cmath.rect(1, self.pose.angle)

    @property
    def box(self) -> Box:
        centre = self.pose.centroid + self.box_offset
        extent = self._blob.moments.compute_extent(self.pose.angle - self._blob_angle)
        size = extent + self._box_margin
        width = max(size.real, extent.real / 2, MIN_INITIAL_BOX_SIZE)
        height = max(size.imag, extent.imag / 2, MIN_INITIAL_BOX_SIZE)
        return Box.from_centre(centre.real, centre.imag, width, height)

    def get_points(self, pose: Pose) -> np.ndarray:
        """Return the points of the last view of the target alone, moved to `pose`."""
        offsets = self._blob.points - self._blob.centroid
        return pose.centroid + offsets * cmath.rect(1, pose.angle - self._blob_angle)

    def measure_turn(self, blob: Blob) -> float:
        """Return the angle from the current heading to that of `blob`, or 0 if either has none."""
        moments, config = blob.moments, self._config
        if not self.has_heading or moments.elongation < math.sqrt(config.min_elongation):
            return 0.0
        turn = moments.axis - self.pose.angle
        if min(abs(moments.skewness), abs(self._skewness)) < config.min_skewness:
            return math.remainder(turn, math.pi)
        return math.remainder(turn + math.pi * (moments.skewness * self._skewness < 0), math.tau)

    def learn_blob(self, blob: Blob) -> None:
        """Take in a view of the target alone."""
        rate = self._config.learning_rate
        self.move_to(Pose(blob.centroid, self.pose.angle + self.measure_turn(blob)))
        self._blob, self._blob_angle = blob, self.pose.angle
        self.mass += rate * (blob.mass - self.mass)
        self.colour = self.colour + rate * (blob.colour - self.colour)
        skewness = blob.moments.skewness * math.cos(blob.moments.axis - self.pose.angle)
        self._skewness += rate * (skewness - self._skewness)

    def accept_mass(self) -> None:
        """Measure `mass_change` from now on."""
        self._accepted_mass = self.mass

    def move_to(self, pose: Pose) -> None:
        self.turn += self._config.learning_rate * (math.sin(pose.angle - self.pose.angle) - self.turn)
        self.pose = pose


def create_silhouette(
    config: SilhouetteConfig,
    foreground: ForegroundConfig,
    reader: PixelReader,
    image: np.ndarray,
    background: Background,
    box: Box,
) -> Silhouette | None:
    """Return None unless `box` holds one whole object that stands out from the background."""
    size = math.sqrt(box.w * box.h)
    grid = Grid.from_box(pad_box(box, size / 2), reader.image_size, max(int(size / config.resolution), 1))
    pixels, background_pixels = reader.read_pixels(image, grid), background.read_pixels(grid)
    is_inside = np.zeros(pixels.shape[:2], bool)
    is_inside[grid.locate_box(box)] = True
    if is_inside.all() or not is_inside.any():
        return None
    palette = fit_palette(foreground, pixels[is_inside], background_pixels[is_inside], pixels[~is_inside])
    if not len(palette):
        return None
    # The mask cuts off most of a neighbour that touches the target.
    is_near = np.zeros_like(is_inside)
    is_near[grid.locate_box(pad_box(box, size / 4))] = True
    masked_pixels = np.where(is_near[..., None], pixels, background_pixels)
    blobs = find_blobs(foreground, grid, masked_pixels, background_pixels, palette, foreground.min_opacity, 0)
    blobs = [blob for blob in blobs if max(map(abs, _get_relative_position(box, blob.centroid))) < 0.5]
    if not blobs:
        return None
    blob = max(blobs, key=lambda each: each.mass)
    clutter = sum(each.mass for each in blobs) / blob.mass - 1
    span = min(np.ptp(blob.points.real) / box.w, np.ptp(blob.points.imag) / box.h)
    surround_distances = measure_colour_distance(pixels[~is_inside][:, None], palette).min(axis=1)
    is_distinct = (
        blob.mass >= config.min_fill * size**2
        and span >= config.min_span
        and clutter <= config.max_clutter
        and np.mean(surround_distances < foreground.min_colour_distance) <= config.max_similar_fraction
    )
    return Silhouette(config, palette, blob, box) if is_distinct else None


def _compute_factor(first: float, second: float) -> float:
    return max(first / second, second / first)


def _get_relative_position(box: Box, point: complex) -> tuple[float, float]:
    offset = point - get_centre(box)
    return offset.real / box.w, offset.imag / box.h
