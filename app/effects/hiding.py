"""Blur and pixelate. Where a target's position is in doubt, they hide more."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..media.planar import SUBSAMPLING, PlanarImage
from .options import Effect, VideoOptions
from .paths import Coverage, TargetPath, compute_hull, find_neighbours
from .regions import Region, get_mask_bounds

BLOCKS_PER_TARGET = 6
"""Along the target's longer side, at a strength of 1."""
MIN_BLOCK_SIZE_PX = 4
BLUR_SIGMA_BLOCKS = 0.75
MIN_MARGIN_PX = 2
DOUBT_MARGIN = 0.25
"""Added to the margin on a frame that is uncertain or lost, as a fraction of the target's size."""
DOUBT_GROWTH_PER_S = 1.0
MAX_DOUBT_MARGIN = 1.0
EXTRAPOLATION_S = 0.5
"""How far a long gap is hidden from each of its ends."""
VELOCITY_FRAME_COUNT = 3
VELOCITY_ERROR = 0.5
"""The assumed error of an extrapolated position, as a fraction of the distance moved."""
_BLUR_SAMPLES_PER_BLOCK = 3
_MAX_SAMPLES_PER_CELL = 8
"""In each direction. It bounds the time for a large region."""


class HidingEffect:
    def __init__(self, paths: Sequence[TargetPath], options: VideoOptions) -> None:
        self._paths = paths
        self._options = options
        self._tracked_frames = [np.flatnonzero(path.coverage == Coverage.TRACKED) for path in paths]

    def apply(self, image: PlanarImage, frame: int) -> PlanarImage:
        for path, tracked_frames in zip(self._paths, self._tracked_frames, strict=True):
            self._hide_target(image, frame, path, tracked_frames if len(tracked_frames) else path.frames)
        return image

    def _hide_target(self, image: PlanarImage, frame: int, path: TargetPath, anchors: np.ndarray) -> None:
        options = self._options
        coverage = path.coverage[frame]
        origins = self._list_origins(path, frame, anchors)
        if not origins:
            return
        size = path.track.boxes[origins, 2:].max(axis=0)
        doubt_s = np.abs(path.times[list(find_neighbours(anchors, frame))] - path.times[frame]).min()
        margin = options.margin
        if coverage > Coverage.SKIPPED or Coverage.UNCERTAIN in path.coverage[origins]:
            margin += min(DOUBT_MARGIN + DOUBT_GROWTH_PER_S * doubt_s, MAX_DOUBT_MARGIN)
        mask = None
        if options.uses_masks and coverage == Coverage.TRACKED:
            mask = path.track.get_mask(frame, *image.size)
        padding = np.maximum(margin * (np.full(2, np.sqrt(size.prod())) if mask else size), MIN_MARGIN_PX)
        if mask:
            bounds = get_mask_bounds(mask)
        else:
            bounds = compute_hull([_sweep_bounds(path, origin, frame, doubt_s) for origin in origins])
        region = Region.from_bounds(bounds + np.concatenate([-padding, padding]), image)
        if region is None:
            return
        selection = _dilate_mask(region.crop_mask(mask), padding[0]) if mask else None
        block_size = max(options.strength * size.max() / BLOCKS_PER_TARGET, MIN_BLOCK_SIZE_PX)
        obscure = _blur if options.effect is Effect.BLUR else _pixelate
        for view, factor in zip(region.crop_planes(image), SUBSAMPLING, strict=True):
            obscured = obscure(view, block_size / factor)
            if selection is None:
                view[:] = obscured
            else:
                cv2.copyTo(obscured, _resize(selection, view.shape, cv2.INTER_NEAREST), view)

    def _list_origins(self, path: TargetPath, frame: int, anchors: np.ndarray) -> list[int]:
        """Return the frames whose boxes locate the target on `frame`. `anchors` have a reliable box."""

        def select_within(knots: np.ndarray, limit_s: float) -> set[int]:
            neighbours = map(int, find_neighbours(knots, frame))
            return {other for other in neighbours if abs(path.times[other] - path.times[frame]) <= limit_s}

        coverage = path.coverage[frame]
        if coverage == Coverage.ABSENT or not len(path.frames):
            return []
        if coverage == Coverage.MISSING:
            return list(select_within(path.frames, EXTRAPOLATION_S))
        # An uncertain box may have drifted off the target.
        return list(select_within(path.frames, np.inf) | select_within(anchors, self._options.max_gap_s))


def _sweep_bounds(path: TargetPath, origin: int, frame: int, max_duration_s: float) -> np.ndarray:
    """Return the bounds of the box on `origin` as it moves on towards `frame` at its last velocity."""
    bounds = path.get_bounds(origin)
    if origin > frame:
        other = find_neighbours(path.frames, origin + VELOCITY_FRAME_COUNT)[1]
    else:
        other = find_neighbours(path.frames, origin - VELOCITY_FRAME_COUNT)[0]
    if origin in (frame, other):
        return bounds
    times = path.times
    duration_s = min(abs(times[frame] - times[origin]), max_duration_s)
    velocity = (bounds - path.get_bounds(other)).reshape(2, 2).mean(axis=0) / abs(
        times[origin] - times[other]
    )
    error = VELOCITY_ERROR * np.hypot(*velocity) * np.array([-1, -1, 1, 1])
    return compute_hull([bounds, bounds + (np.tile(velocity, 2) + error) * duration_s])


def _dilate_mask(pixels: np.ndarray, radius: float) -> np.ndarray:
    """Return `pixels`, dilated by `radius` pixels, at half resolution."""
    is_background = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) == 0
    distances = cv2.distanceTransform(is_background.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
    return (distances <= radius / 2).view(np.uint8)


def _resize(pixels: np.ndarray, shape: Sequence[int], interpolation: int) -> np.ndarray:
    return cv2.resize(pixels, (shape[1], shape[0]), interpolation=interpolation)


def _average_cells(pixels: np.ndarray, cell_size: float) -> np.ndarray:
    shape = [max(int(length / max(cell_size, 1)), 1) for length in pixels.shape]
    # INTER_AREA is fast only for an integer factor.
    factor = min(int(np.ceil(cell_size)), _MAX_SAMPLES_PER_CELL)
    samples = _resize(pixels, [length * factor for length in shape], cv2.INTER_LINEAR)
    return _resize(samples, shape, cv2.INTER_AREA)


def _pixelate(pixels: np.ndarray, block_size: float) -> np.ndarray:
    return _resize(_average_cells(pixels, block_size), pixels.shape, cv2.INTER_NEAREST_EXACT)


def _blur(pixels: np.ndarray, block_size: float) -> np.ndarray:
    cell_size = max(block_size / _BLUR_SAMPLES_PER_BLOCK, 1)
    cells = cv2.GaussianBlur(
        _average_cells(pixels, cell_size), (0, 0), BLUR_SIGMA_BLOCKS * block_size / cell_size
    )
    return _resize(cells, pixels.shape, cv2.INTER_LINEAR)
