"""Which export formats a file name's suffix allows."""

import mimetypes
from functools import cache
from pathlib import Path

from ..media import VIDEO_SUFFIXES, VideoWriter
from .datasets.export import DATASET_FORMATS
from .exports import FORMATS, PROJECT_FORMAT

_TEXT_FORMATS = tuple(name for name, format in FORMATS.items() if format.serialize)
_FORMATS_BY_SUFFIX = {
    ".csv": tuple(
        name for name in _TEXT_FORMATS if name not in ("jsonl", "cvat", "after-effects", "blender")
    ),
    ".txt": _TEXT_FORMATS,
    **dict.fromkeys((".jsonl", ".ndjson"), ("jsonl",)),
    ".xml": ("cvat",),
    ".py": ("blender",),
    **dict.fromkeys(VideoWriter.SUFFIXES, ("video",)),
    FORMATS[PROJECT_FORMAT].suffix: (PROJECT_FORMAT,),
}
"""The first format of each suffix is its default."""
_SUFFIXES_WITHOUT_MIME_TYPE = (
    *(".geojson", ".toml", ".tab", ".xlsm", ".xlsb", ".numbers"),
    *(".parquet", ".feather", ".arrow", ".hdf5", ".npy", ".npz", ".mat", ".pkl", ".pickle", ".rds", ".rdata"),
    *(".db", ".sqlite", ".sqlite3", ".sav", ".dta", ".trk", ".trz", ".slp", ".c3d", ".safetensors", ".pt"),
    *(".h264", ".h265", ".hevc", ".mjpeg", ".mjpg", ".mxf", ".y4m", ".bz2", ".xz", ".zst", ".tgz"),
)


def select_format(path: Path, requested: str | None) -> str:
    """`requested`, or else the suffix's default. Raises ValueError if the suffix denotes another format."""
    suffix = path.suffix.lower()
    if requested in DATASET_FORMATS:
        if suffix in _FORMATS_BY_SUFFIX or _is_known_suffix(suffix):
            raise ValueError(
                f"cannot write {path}: --format {requested} writes a directory, not a {suffix} file"
            )
        return requested
    if suffix not in _FORMATS_BY_SUFFIX and _is_known_suffix(suffix):
        supported = ", ".join(_FORMATS_BY_SUFFIX)
        raise ValueError(f"cannot write {path}: {suffix} is not an export format; use one of {supported}")
    allowed = _FORMATS_BY_SUFFIX.get(suffix, _TEXT_FORMATS)
    if requested and requested not in allowed:
        expected = " or ".join(key for key, formats in _FORMATS_BY_SUFFIX.items() if requested in formats)
        raise ValueError(f"cannot write {path}: --format {requested} needs a name that ends in {expected}")
    return requested or allowed[0]


@cache
def _is_known_suffix(suffix: str) -> bool:
    # A new instance has only the built-in table, which is the same on every machine.
    built_in = mimetypes.MimeTypes().types_map[True]
    return suffix in built_in or suffix in VIDEO_SUFFIXES or suffix in _SUFFIXES_WITHOUT_MIME_TYPE
