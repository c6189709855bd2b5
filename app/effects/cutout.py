"""Cutout: the targets on a plain background."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...trackers import Mask
from ..media.planar import SUBSAMPLING, PlanarImage
from .options import VideoOptions
from .paths import Coverage, TargetPath, find_neighbours
from .regions import Region, get_mask_bounds


class CutoutEffect:
    def __init__(self, paths: Sequence[TargetPath], options: VideoOptions) -> None:
        self._paths = paths
        self._options = options

    def apply(self, image: PlanarImage, frame: int) -> PlanarImage:
        background = image.convert_colour(self._options.background)
        output = replace(image, planes=tuple(map(np.full_like, image.planes, background, strict=True)))
        for path in self._paths:
            if path.coverage[frame] > Coverage.BRIDGED:
                continue
            bounds = path.interpolate_bounds(frame)
            mask = _estimate_mask(path, frame, bounds, image.size) if self._options.uses_masks else None
            if region := Region.from_bounds(get_mask_bounds(mask) if mask else bounds, image):
                _copy_region(image, output, region, mask)
        return output


def _estimate_mask(path: TargetPath, frame: int, bounds: np.ndarray, size: tuple[int, int]) -> Mask | None:
    """Return the mask of the nearest row with a box, moved with the box's centre to `bounds`."""
    nearest = min(map(int, find_neighbours(path.frames, frame)), key=lambda other: abs(other - frame))
    mask = path.track.get_mask(nearest, *size)
    x, y = (bounds - path.get_bounds(nearest)).reshape(2, 2).mean(axis=0).tolist()
    return mask and replace(mask, x=mask.x + round(x), y=mask.y + round(y))


def _copy_region(source: PlanarImage, output: PlanarImage, region: Region, mask: Mask | None) -> None:
    selection = region.crop_mask(mask) if mask else None
    for source_view, view, factor in zip(
        region.crop_planes(source), region.crop_planes(output), SUBSAMPLING, strict=True
    ):
        if selection is None:
            view[:] = source_view
        else:
            cv2.copyTo(source_view, np.ascontiguousarray(selection[::factor, ::factor]), view)
