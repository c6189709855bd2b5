"""Indexed PNG masks in the layout of DAVIS 2017."""

from contextlib import closing
from pathlib import Path

import numpy as np
import orjson

from ..cells import replace_surrogates
from .samples import Dataset

MAX_OBJECT_COUNT = 254
"""0 is the background, and 255 marks pixels to ignore."""
_RESOLUTION = "Full-Resolution"


def write_davis(dataset: Dataset, directory: Path) -> None:
    from PIL import Image

    name = dataset.name
    mask_directory = directory / "Annotations" / _RESOLUTION / name
    mask_directory.mkdir(parents=True)
    palette = _create_palette()
    image_directory = directory / "JPEGImages" / _RESOLUTION / name
    with closing(dataset.write_images(image_directory, has_prefix=False)) as samples:
        for sample in samples:
            object_ids = np.zeros(dataset.measurement.size[::-1], np.uint8)
            masks = [
                (instance.mask, instance.target_index + 1) for instance in sample.instances if instance.mask
            ]
            # Where masks overlap, the smaller object is more often in front.
            for mask, object_id in sorted(masks, key=lambda item: -item[0].area):
                object_ids[np.asarray(mask)] = object_id
            image = Image.fromarray(object_ids)
            image.putpalette(palette)
            image.save(mask_directory / f"{sample.image_path.stem}.png")
    list_directory = directory / "ImageSets" / "2017"
    list_directory.mkdir(parents=True)
    (list_directory / "train.txt").write_bytes(f"{name}\n".encode())
    labels = {
        str(index): replace_surrogates(label) for index, label in enumerate(dataset.measurement.labels, 1)
    }
    (directory / "davis_semantics.json").write_bytes(orjson.dumps({name: labels}))


def _create_palette() -> bytes:
    """Return the VOC palette: bit `3 * level + channel` of an index is bit `7 - level` of that channel."""
    return bytes(
        sum((index >> 3 * level + channel & 1) << 7 - level for level in range(3))
        for index in range(256)
        for channel in range(3)
    )
