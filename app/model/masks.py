"""The optional columns of a track that hold masks, and the compressed form of a mask."""

import struct
import zlib

import cv2
import numpy as np

from ...trackers import Mask, Result

MASK_COLUMN = "mask"
MOMENTS_COLUMN = "mask_moments"
"""The centroid's x and y and the area, so that measurements decode no mask."""
ROTATED_BOX_COLUMN = "rotated_box"
SELECTED_MASK_COLUMN = "selected_mask"
"""The mask that the user selected on a keyframe. Trackers start from it, and never replace it."""
VALUE_LENGTHS = {MOMENTS_COLUMN: 3, ROTATED_BOX_COLUMN: 5}
"""The number of float64 in a value of each numeric column."""
MASK_COLUMNS = (MASK_COLUMN, *VALUE_LENGTHS)

_HEADER = struct.Struct("<4I")
"""The x, y, width and height of the mask's bounding box, in pixels."""


def get_mask_values(result: Result) -> dict[str, bytes | np.ndarray]:
    """Return the values that `result` has for the `MASK_COLUMNS`, by name."""
    values: dict[str, bytes | np.ndarray] = {}
    if mask := result.mask:
        values[MASK_COLUMN] = encode_mask(mask)
        values[MOMENTS_COLUMN] = np.array([*mask.centroid, mask.area])
    if result.rotated_box:
        values[ROTATED_BOX_COLUMN] = np.array(result.rotated_box, float)
    return values


def encode_mask(mask: Mask) -> bytes:
    """Compress `mask` to its bounding box and the deflated bits inside it."""
    x, y, width, height = cv2.boundingRect(mask.pixels.astype(np.uint8))
    bits = np.packbits(mask.pixels[y : y + height, x : x + width])
    return _HEADER.pack(mask.x + x, mask.y + y, width, height) + zlib.compress(bits.tobytes())


def decode_mask(data: bytes, image_width: int, image_height: int) -> Mask | None:
    """Return the mask, or None if it is empty. Raise ValueError if `data` is corrupt."""
    try:
        x, y, width, height = _HEADER.unpack_from(data)
        if x + width > image_width or y + height > image_height:
            raise ValueError(f"its box {x},{y},{width},{height} exceeds {image_width}x{image_height} pixels")
        # The output limit is positive, since 0 would mean none.
        packed = zlib.decompressobj().decompress(data[_HEADER.size :], width * height // 8 + 1)
        bits = np.unpackbits(np.frombuffer(packed, np.uint8))[: width * height].reshape(height, width)
    except (struct.error, zlib.error, ValueError) as error:
        raise ValueError(f"the mask is corrupt: {error}") from None
    return Mask(bits.view(bool), x, y, (image_width, image_height)) if bits.any() else None
