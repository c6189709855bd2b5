"""What the public data sets add to a box file: absence flags, and the annotated range of frames."""

import re
from pathlib import Path

import numpy as np

from ..formats import FormatError, read_boxes
from ..formats.files import read_text

_ABSENCE_FILE_NAMES = ("absence.label", "full_occlusion.txt", "out_of_view.txt")
"""GOT-10k's and LaSOT's files with a flag for each frame, which is 1 where the target is absent."""

_OTB_FIRST_INDICES = {"David": 299, "Diving": 0, "Football1": 0, "Freeman3": 0, "Freeman4": 0}
"""The first annotated frame of the OTB clips that have more images than boxes."""

_UAV123_FIRST_INDICES = {
    "UAV123": {"bird1_2": 774, "bird1_3": 1572, "uav1_3": 2472},
    "UAV123_10fps": {"bird1_2": 258, "bird1_3": 524, "uav1_3": 824},
}
"""The first frame of the parts that follow a gap. Others start on the last frame of the previous part."""


def read_ground_truth(box_file: Path) -> np.ndarray:
    """Return (frames, 4) boxes, with NaN where the box file or an absence file marks the target absent."""
    boxes = read_boxes(box_file)
    for absence_file in filter(Path.is_file, map(box_file.with_name, _ABSENCE_FILE_NAMES)):
        is_absent = np.array(read_text(absence_file, limit_mb=10).replace(",", " ").split()) == "1"
        if len(is_absent) != len(boxes):
            raise FormatError(f"{absence_file} has {len(is_absent)} flags for {len(boxes)} boxes")
        boxes[is_absent] = np.nan
    return boxes


def find_first_annotated_index(box_file: Path) -> int | None:
    """Return the frame index of the file's first line, or None if the file must cover all frames."""
    if not is_uav123_annotation_directory(box_file.parent):
        return _OTB_FIRST_INDICES.get(box_file.parent.name)
    if first_index := _UAV123_FIRST_INDICES.get(box_file.parent.name, {}).get(box_file.stem):
        return first_index
    sequence_name, part_number = split_uav123_name(box_file.stem)
    previous_files = (box_file.with_stem(f"{sequence_name}_{number}") for number in range(1, part_number))
    return sum(len(read_boxes(path)) - 1 for path in previous_files)


def is_uav123_annotation_directory(directory: Path) -> bool:
    return directory.parent.name == "anno" and directory.parent.with_name("data_seq").is_dir()


def split_uav123_name(clip_name: str) -> tuple[str, int]:
    """Return the image directory's name and the part number: ("car1", 2) for "car1_2"."""
    match = re.fullmatch(r"(.+)_([0-9]+)", clip_name)
    return (match[1], int(match[2])) if match else (clip_name, 1)
