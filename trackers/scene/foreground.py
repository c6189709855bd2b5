"""Blobs: connected pixels that have changed from the background towards a target's colours.

A pixel is explained as `background + opacity * (colour - background)`. That holds for edges and for motion
blur, and it rejects other objects and the place that a target has left.
"""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ..runtime.jit import kernel
from .pixels import Grid

UNEXPLAINED = -1.0


@dataclass(frozen=True, kw_only=True)
class ForegroundConfig:
    """Contrasts and differences are root mean squares over the channels, in grey levels."""

    min_contrast: float = 30.0
    """Between a target's colour and the background."""
    noise: float = 7.0
    """A smaller difference from the background is ignored."""
    colour_tolerance: float = 0.2
    """The part of a pixel's difference that may be left unexplained, beyond the noise."""
    min_opacity: float = 0.4
    min_blurred_opacity: float = 0.1
    """In the second search, for a target that the first has missed."""
    colour_count: int = 3
    """Per target."""
    min_colour_distance: float = 20.0


class Segmentation(NamedTuple):
    """One region of a frame, sampled on `grid`."""

    grid: Grid
    pixels: np.ndarray
    opacity: np.ndarray
    """UNEXPLAINED where a pixel has changed, but not towards a target's colour."""
    threshold: float


class Blob:
    """The samples with the flat `indices`. Points are complex numbers x + iy, in pixels."""

    def __init__(self, segmentation: Segmentation, indices: np.ndarray) -> None:
        grid, pixels, opacity, threshold = segmentation
        rows, columns = np.divmod(indices, opacity.shape[1])
        self.stride = grid.stride
        self.points = grid.origin + grid.stride * (columns + 1j * rows)
        self.opacities = opacity.ravel()[indices]
        self.colours = pixels.reshape(opacity.size, -1)[indices]
        self.mass = float(self.opacities.sum()) * grid.stride**2
        """The area in pixels, weighted by opacity. Motion blur leaves it unchanged."""
        # A weight is 0 at the threshold, so that the centroid does not jump when a pixel crosses it.
        weights = self.opacities.astype(float) - (threshold - 1e-6)
        self._weights = weights / weights.sum()
        self.centroid = complex((self._weights * self.points).sum())
        margin = math.ceil(math.sqrt(len(indices)) / 2)
        surround = opacity[
            max(rows[0] - margin, 0) : rows[-1] + margin + 1,
            max(columns.min() - margin, 0) : columns.max() + margin + 1,
        ]
        self.clutter = int(np.count_nonzero(surround == UNEXPLAINED)) / len(indices)
        """The unexplained area in and around the blob, as a fraction of the blob's."""

    @cached_property
    def colour(self) -> np.ndarray:
        return (self._weights[:, None] * self.colours).sum(axis=0)

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.points - self.centroid, self._weights, self.stride)


class Moments:
    """The shape of weighted points around their centroid."""

    def __init__(self, offsets: np.ndarray, weights: np.ndarray, stride: int) -> None:
        squares = weights * offsets * offsets
        self._variance = float(np.abs(squares).sum()) + stride**2 / 6
        self._anisotropy = complex(squares.sum())
        self.axis = cmath.phase(self._anisotropy) / 2
        """Of the long axis, in radians."""
        major, minor = (self._variance + sign * abs(self._anisotropy) for sign in (1, -1))
        self.elongation = math.sqrt(major / minor)
        along_axis = (offsets * cmath.rect(1, -self.axis)).real
        self.skewness = float((weights * along_axis * along_axis * along_axis).sum()) / (major / 2) ** 1.5
        """Along `axis`. It is positive if the thin end points that way."""

    def compute_extent(self, rotation: float = 0.0) -> complex:
        """Return width + i height of the ellipse with these moments, turned by `rotation` radians."""
        difference = (self._anisotropy * cmath.rect(1, 2 * rotation)).real
        return complex(*(math.sqrt(8 * (self._variance + sign * difference)) for sign in (1, -1)))


def find_blobs(
    config: ForegroundConfig,
    grid: Grid,
    pixels: np.ndarray,
    background: np.ndarray,
    palette: np.ndarray,
    threshold: float,
    min_mass: float,
) -> list[Blob]:
    """`pixels` and `background` are sampled on `grid`. `threshold` is an opacity."""
    opacity = np.empty(pixels.shape[:2], np.float32)
    channel_count = pixels.shape[2]
    flat_pixels = pixels.reshape(-1, channel_count)
    # Writable and read-only arrays would each compile the kernel.
    flat_pixels.flags.writeable = False
    _compute_opacity(
        flat_pixels,
        background.reshape(-1, channel_count),
        palette,
        config.min_contrast**2 * channel_count,
        config.noise * math.sqrt(channel_count),
        config.colour_tolerance,
        opacity.ravel(),
    )
    is_foreground = opacity > threshold
    # The dilation joins the parts of a target that one sample separates.
    _, components = cv2.connectedComponents(
        cv2.dilate(is_foreground.view(np.uint8), np.ones((2, 2), np.uint8))
    )
    indices = np.flatnonzero(is_foreground)
    labels = components.ravel()[indices].astype(int)
    masses = np.bincount(labels, opacity.ravel()[indices]) * grid.stride**2
    segmentation = Segmentation(grid, pixels, opacity, threshold)
    return [Blob(segmentation, indices[labels == label]) for label in np.flatnonzero(masses > min_mass)]


def fit_palette(
    config: ForegroundConfig, pixels: np.ndarray, background: np.ndarray, surround: np.ndarray
) -> np.ndarray:
    """Return the (count, channels) colours of a target, or none. The arguments are lists of pixels.

    `pixels` and `background` are those in the target's box, and `surround` those around it.
    """
    pixels = pixels.astype(np.float32)
    contrast = measure_colour_distance(pixels, background)
    is_strong = contrast > max(np.quantile(contrast, 0.95) / 2, config.min_contrast)
    clusters = [pixels[is_strong]]
    if len(clusters[0]) < config.colour_count:
        return pixels[:0]
    # Median cut, which unlike k-means needs no random numbers.
    while len(clusters) < config.colour_count:
        spreads = [(each.var(axis=0).sum() + 1) * (len(each) - 1) for each in clusters]
        widest = clusters.pop(int(np.argmax(spreads)))
        clusters += np.array_split(widest[widest[:, widest.var(axis=0).argmax()].argsort(stable=True)], 2)
    colours = np.array([each.mean(axis=0) for each in clusters])

    def measure_frequency(samples: np.ndarray) -> np.ndarray:
        distances = measure_colour_distance(samples[:, None], colours)
        return (distances < config.min_colour_distance).sum(axis=0) / max(len(samples), 1)

    colours = colours[measure_frequency(surround) < measure_frequency(pixels) / 2]
    order = np.argsort(-measure_colour_distance(colours, background.mean(axis=0)))
    return merge_palettes(config, [colours[order]])


def merge_palettes(config: ForegroundConfig, palettes: list[np.ndarray]) -> np.ndarray:
    """Return the colours in order, without those that resemble an earlier one."""
    colours = np.concatenate(palettes)
    is_kept = np.ones(len(colours), bool)
    for index, colour in enumerate(colours):
        if is_kept[index]:
            distances = measure_colour_distance(colours[index + 1 :], colour)
            is_kept[index + 1 :] &= distances > config.min_colour_distance
    return colours[is_kept]


def measure_colour_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the root mean square difference along the last axis."""
    difference = np.subtract(first, second, dtype=np.float32)
    return np.sqrt((difference * difference).sum(axis=-1) / difference.shape[-1])


@kernel
def _compute_opacity(
    pixels: np.ndarray,
    background: np.ndarray,
    palette: np.ndarray,
    min_square_contrast: float,
    noise: float,
    tolerance: float,
    out: np.ndarray,
) -> None:
    """Each pixel takes the opacity of the colour that explains it, or the highest of several."""
    for index in range(len(out)):
        out[index] = 0
        square_difference = 0.0
        for channel in range(pixels.shape[1]):
            square_difference += (float(pixels[index, channel]) - float(background[index, channel])) ** 2
        if square_difference < noise * noise:
            continue
        if square_difference > 4 * noise * noise:
            out[index] = UNEXPLAINED
        max_residual = noise + tolerance * math.sqrt(square_difference)
        for colour_index in range(len(palette)):
            product = square_contrast = 0.0
            for channel in range(pixels.shape[1]):
                level = float(background[index, channel])
                contrast = palette[colour_index, channel] - level
                product += contrast * (float(pixels[index, channel]) - level)
                square_contrast += contrast * contrast
            if square_contrast > min_square_contrast:
                opacity = product / square_contrast
                # A pixel may have somewhat more contrast than the colour, which is a mean.
                scale = min(opacity, 1 + 2 * tolerance)
                square_residual = square_difference - scale * (2 * product - scale * square_contrast)
                if square_residual < max_residual * max_residual:
                    out[index] = max(out[index], min(opacity, 1.0))
