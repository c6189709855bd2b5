"""The search for annotated clips in the directory layouts of the public data sets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from natsort import natsorted

from ..formats import FormatError
from ..media import VIDEO_SUFFIXES, Clip, open_clip
from ..media.source import translate_read_errors
from ..naming import make_unique_name
from .ground_truth import (
    find_first_annotated_index,
    is_uav123_annotation_directory,
    read_ground_truth,
    split_uav123_name,
)

MAX_SEARCH_DEPTH = 4


@dataclass(frozen=True)
class AnnotatedClip:
    name: str
    media_path: Path
    """A video file or a directory of images."""
    box_file: Path

    def open(self) -> tuple[Clip, np.ndarray]:
        """Return the clip, which the caller must close, and its ground truth.

        The ground truth is (frames, 4), from frame 0 to the last annotated frame. It is NaN before the
        first annotated frame, and where the target is absent.
        """
        boxes = read_ground_truth(self.box_file)
        first_index = find_first_annotated_index(self.box_file)
        clip = open_clip(self.media_path)
        if np.isnan(boxes[len(clip) :]).all():
            boxes = boxes[: len(clip)]  # Spreadsheets pad a table with empty rows.
        if len(boxes) == len(clip):
            return clip, boxes
        if first_index is None or first_index + len(boxes) > len(clip):
            clip.close()
            offset = f" from frame {first_index}" if first_index else ""
            raise FormatError(
                f"{self.box_file} has {len(boxes)} boxes{offset}, but {clip.name} has {len(clip)} frames"
            )
        return clip, np.vstack([np.full((first_index, 4), np.nan), boxes])


def find_clips(*paths: Path) -> list[AnnotatedClip]:
    """Return the clips of the given directories, videos and box files, with unique names."""
    clips_by_box_file = {clip.box_file: clip for path in paths for clip in _find_clips_at(path)}
    clips_by_name: dict[str, AnnotatedClip] = {}
    for clip in clips_by_box_file.values():
        name = make_unique_name(clip.name, clips_by_name, ignore_case=True)
        clips_by_name[name] = replace(clip, name=name)
    return list(clips_by_name.values())


def _find_clips_at(path: Path) -> list[AnnotatedClip]:
    with translate_read_errors(path):
        path = path.resolve(strict=True)
        clips = list(_search_directory(path, MAX_SEARCH_DEPTH)) if path.is_dir() else []
        clips = clips or [
            clip
            for clip in _search_directory(path.parent, max_depth=0)
            if path.stem == clip.box_file.stem or path == clip.media_path
        ]
    if not clips:
        raise FormatError(
            f"{path} has no annotated clip: expected NAME.txt beside a video or directory NAME, "
            "or a directory of OTB, VOT, GOT-10k, LaSOT or UAV123"
        )
    return clips


def _search_directory(directory: Path, max_depth: int) -> Iterator[AnnotatedClip]:
    entries = _list_entries(directory)
    # OTB numbers the box files of a clip with two targets, and one of Human4's is empty.
    box_files = [entry for entry in entries if entry.match("groundtruth*.txt") and entry.stat().st_size > 2]
    if box_files:
        media_path = next((entry for entry in entries if entry.name in ("img", "color")), directory)
        for box_file in box_files:
            target_suffix = "".join(box_file.suffixes[:-1]) if len(box_files) > 1 else ""
            yield AnnotatedClip(directory.name + target_suffix, media_path, box_file)
        return
    if is_uav123_annotation_directory(directory):
        yield from _list_uav123_clips(directory)
        return
    if (directory / "anno").is_dir() and (directory / "data_seq").is_dir():
        # This omits UAV20L, a separate benchmark on the same images.
        for image_root in _list_entries(directory / "data_seq"):
            if (annotation_directory := directory / "anno" / image_root.name).is_dir():
                yield from _list_uav123_clips(annotation_directory)
        return
    box_files_by_name = {entry.stem: entry for entry in entries if entry.suffix.lower() == ".txt"}
    for entry in entries:
        name = entry.name if entry.is_dir() else entry.stem
        if name in box_files_by_name and (entry.is_dir() or entry.suffix.lower() in VIDEO_SUFFIXES):
            yield AnnotatedClip(name, entry, box_files_by_name[name])
        elif entry.is_dir() and max_depth:
            yield from _search_directory(entry, max_depth - 1)


def _list_uav123_clips(annotation_directory: Path) -> Iterator[AnnotatedClip]:
    """Pair each `anno/SET/NAME.txt` with its images in `data_seq/SET/`."""
    set_name = "UAV123" if annotation_directory.name == "UAV20L" else annotation_directory.name
    image_root = annotation_directory.parent.with_name("data_seq") / set_name
    for entry in _list_entries(annotation_directory):
        if entry.suffix == ".txt":
            sequence_name, _ = split_uav123_name(entry.stem)
            yield AnnotatedClip(entry.stem, image_root / sequence_name, entry)


def _list_entries(directory: Path) -> list[Path]:
    return natsorted(entry for entry in directory.iterdir() if not entry.name.startswith("."))
