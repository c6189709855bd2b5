"""Reading tracks from dcftrack's own CSV, MOT and CVAT XML. A file's content tells its format."""

import csv
from pathlib import Path

from ...model.imported import ImportedTrack
from ..files import FormatError, read_text
from .collector import TrackCollector
from .cvat import parse_cvat
from .tables import parse_table

MAX_FILE_SIZE_MB = 100


def read_tracks(path: Path, frame_count: int, size: tuple[int, int]) -> tuple[list[ImportedTrack], list[str]]:
    """Return the tracks for a video with `frame_count` and `size`, and notes. Raises FormatError."""
    text = read_text(path, MAX_FILE_SIZE_MB)
    collector = TrackCollector(frame_count, size)
    try:
        (parse_cvat if text.lstrip().startswith("<") else parse_table)(text, collector)
    except (csv.Error, ValueError) as error:
        raise FormatError(f"{path}: {error}") from None
    if not (tracks := collector.create_tracks()):
        raise FormatError(". ".join([f"{path} has no tracks of boxes", *collector.notes]))
    return tracks, collector.notes
