"""Training sets in Ultralytics' YOLO layout."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import orjson

from ...analysis.outlines import find_mask_outlines, get_corners
from ..cells import replace_surrogates
from .samples import Dataset, Instance

_CONFIGURATION = """\
# Frames of one video are too alike to validate on: set val to the images of another.
train: images/train
val: images/train
names:
"""


def write_yolo(dataset: Dataset, directory: Path, get_points: Callable[[Instance], np.ndarray]) -> None:
    """`get_points` returns the (pairs, 2) numbers of an instance's line, in pixels."""
    label_directory = directory / "labels" / "train"
    label_directory.mkdir(parents=True)
    with closing(dataset.write_images(directory / "images" / "train")) as samples:
        for sample in samples:
            lines = []
            for instance in sample.instances:
                values = (get_points(instance) / dataset.measurement.size).clip(0, 1).flat
                lines.append(f"{instance.class_index} {' '.join(f'{value:.6f}' for value in values)}\n")
            (label_directory / f"{sample.image_path.stem}.txt").write_bytes("".join(lines).encode())
    # A JSON string is also a YAML string, and is never read as a number or a boolean.
    names = (orjson.dumps(replace_surrogates(name)) for name in dataset.measurement.class_names)
    entries = b"".join(b"  %d: %b\n" % entry for entry in enumerate(names))
    (directory / "data.yaml").write_bytes(_CONFIGURATION.encode() + entries)


def get_centre_and_size(instance: Instance) -> np.ndarray:
    return np.array([instance.box.centre, (instance.box.w, instance.box.h)])


def get_rotated_corners(instance: Instance) -> np.ndarray:
    assert instance.rotated_box
    return get_corners(instance.rotated_box)


def trace_polygon(instance: Instance) -> np.ndarray:
    """YOLO has one polygon for an object, so its parts and holes are joined by edges that enclose no area."""
    from scipy.spatial import KDTree

    assert instance.mask
    polygon, *others = sorted(find_mask_outlines(instance.mask), key=len, reverse=True)
    for outline in others:
        distances, polygon_indices = KDTree(polygon).query(outline)
        start = int(distances.argmin())
        junction = polygon_indices[start]
        polygon = np.vstack(
            [polygon[: junction + 1], outline[start:], outline[: start + 1], polygon[junction:]]
        )
    return polygon
