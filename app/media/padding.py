"""Odd frame sizes in 4:2:0 H.264, which needs even ones: padded when written, cropped when read."""

import re
from collections.abc import Mapping

import cv2
import numpy as np

# MP4 and QuickTime store only a fixed set of tags.
_SIZE_TAG = "handler_name"


def get_padded_size(width: int, height: int) -> tuple[int, int]:
    return width + width % 2, height + height % 2


def pad_image(image: np.ndarray) -> np.ndarray:
    """Repeats the last column and row where needed, so no coordinate changes."""
    bottom, right = image.shape[0] % 2, image.shape[1] % 2
    return cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_REPLICATE) if bottom or right else image


def format_size_tag(width: int, height: int) -> dict[str, str]:
    """The stream metadata that records the size before padding."""
    return {_SIZE_TAG: f"dcftrack source size {width}x{height}"}


def parse_size_tag(tags: Mapping[str, str], stored_size: tuple[int, int]) -> tuple[int, int]:
    """The (width, height) before padding, from `tags` with lower-case keys; otherwise `stored_size`."""
    match = re.fullmatch(r"dcftrack source size (\d{1,5})x(\d{1,5})", tags.get(_SIZE_TAG, ""))
    size = (int(match[1]), int(match[2])) if match else stored_size
    # Transcoders copy tags, even when they rescale.
    return size if get_padded_size(*size) == stored_size else stored_size
