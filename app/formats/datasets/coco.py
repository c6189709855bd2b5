"""Training sets in COCO's format for detection and instance segmentation."""

from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import orjson

from ....trackers import Mask
from ..cells import PIXEL_DECIMALS, replace_surrogates
from .samples import Dataset, Instance


def write_coco(dataset: Dataset, directory: Path) -> None:
    width, height = dataset.measurement.size
    images: list[dict[str, Any]] = []
    annotations: list[orjson.Fragment] = []
    with closing(dataset.write_images(directory / "images")) as samples:
        for image_id, (frame, path, instances) in enumerate(samples, 1):
            images.append(
                {
                    "id": image_id,
                    "file_name": path.name,
                    "width": width,
                    "height": height,
                    "frame_index": frame,
                }
            )
            for instance in instances:
                annotation = {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    **_describe_instance(instance),
                }
                # Serialised at once, since the lists of a long video's masks would fill the memory.
                annotations.append(orjson.Fragment(orjson.dumps(annotation)))
    content = {
        "info": {"description": replace_surrogates(dataset.clip.name)},
        "licenses": [],
        "categories": [
            {"id": index, "name": replace_surrogates(name), "supercategory": ""}
            for index, name in enumerate(dataset.measurement.class_names, 1)
        ],
        "images": images,
        "annotations": annotations,
    }
    (directory / "annotations.json").write_bytes(orjson.dumps(content))


def _describe_instance(instance: Instance) -> dict[str, Any]:
    fields = {"category_id": instance.class_index + 1, "track_id": instance.target_index + 1, "iscrowd": 0}
    if mask := instance.mask:
        x, y, width, height = cv2.boundingRect(mask.pixels.astype(np.uint8))
        bounds = [mask.x + x, mask.y + y, width, height]
        return {**fields, "bbox": bounds, "area": mask.area, "segmentation": _encode_run_lengths(mask)}
    box = [round(value, PIXEL_DECIMALS) for value in instance.box]
    return {**fields, "bbox": box, "area": round(box[2] * box[3], PIXEL_DECIMALS), "segmentation": []}


def _encode_run_lengths(mask: Mask) -> dict[str, list[int]]:
    """Return alternating counts of false and true pixels, in column-major order."""
    width, height = mask.image_size
    columns = np.asarray(mask)[:, mask.x : mask.x + mask.pixels.shape[1]]
    edges = mask.x * height + np.flatnonzero(np.diff(columns.ravel("F"), prepend=False, append=False))
    counts = np.diff(edges, prepend=0, append=width * height)
    return {"size": [height, width], "counts": np.trim_zeros(counts, "b").tolist()}
