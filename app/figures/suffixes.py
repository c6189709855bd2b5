"""The file formats of figures. It does not import matplotlib, which is slow to load."""

from pathlib import Path

from ..formats import FormatError

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


def get_figure_format(path: Path) -> str:
    """Return matplotlib's name for the format that the suffix of `path` selects, or raise FormatError."""
    suffix = path.suffix.lower()
    if suffix not in FIGURE_SUFFIXES:
        raise FormatError(
            f"cannot write {path.name}: a figure's suffix is one of {', '.join(FIGURE_SUFFIXES)}"
        )
    return suffix[1:]
