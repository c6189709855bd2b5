"""The real images that training examples are made of."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from .crops import Crop, load_crops

PHOTO_SIZE = 640
CUTOUT_SIZE = 64
"""In pixels: the square root of the area of a cut-out's bounding box."""
MIN_CUTOUT_FILL, MAX_CUTOUT_FILL = 0.15, 0.97
"""Of that box. Beyond these an image is a line drawing, or has no transparent background."""
PHOTOS_PER_CLIP = 2


class Sources(NamedTuple):
    clips: Sequence[Sequence[Crop]]
    photos: Sequence[np.ndarray]
    cutouts: Sequence[Sequence[np.ndarray]]
    """For each object, BGRA images of its poses in order."""


def load_sources(crop_directory: Path, photo_directory: Path, cutout_directory: Path) -> Sources:
    clips = [load_crops(file) for file in sorted(crop_directory.glob("*.crops"))]
    photos = [
        _resize_image(photo, min(PHOTO_SIZE / max(photo.shape), 1))
        for photo in _read_images(photo_directory, cv2.IMREAD_COLOR)
    ]
    stamps = _read_images(cutout_directory, cv2.IMREAD_UNCHANGED)
    cutouts = [
        list(_trim_cutout(image)) for image in stamps if image.shape[2:] == (4,) and image.itemsize == 1
    ]
    for name, items, directory in (
        ("crops", clips, crop_directory),
        ("photographs", photos, photo_directory),
        ("images with a transparent background", cutouts, cutout_directory),
    ):
        if not any(map(len, items)):
            raise ValueError(f"there are no {name} in {directory}")
    for crops in clips:
        photos += [decode_image(crop.jpeg) for crop in crops[:: len(crops) // PHOTOS_PER_CLIP + 1]]
        images = (np.dstack([decode_image(jpeg), decode_image(png)]) for jpeg, _, png in crops if png)
        cutouts.append([cutout for image in images for cutout in _trim_cutout(image)])
    return Sources(clips, photos, list(filter(None, cutouts)))


def decode_image(data: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))


def _read_images(directory: Path, flags: int) -> Iterator[np.ndarray]:
    files = (file for file in sorted(directory.rglob("*")) if file.suffix.lower() in (".png", ".jpg"))
    return (image for file in files if (image := cv2.imread(file, flags)) is not None)


def _resize_image(image: np.ndarray, scale: float) -> np.ndarray:
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=interpolation)


def _trim_cutout(image: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the image's opaque part at CUTOUT_SIZE, unless it is unsuitable."""
    is_opaque = (image[..., 3] > 127).view(np.uint8)
    x, y, w, h = cv2.boundingRect(is_opaque)
    if max(w, h) < 6 * min(w, h) and MIN_CUTOUT_FILL < is_opaque.sum() / (w * h) < MAX_CUTOUT_FILL:
        yield _resize_image(image[y : y + h, x : x + w], CUTOUT_SIZE / np.sqrt(w * h))
