"""Creating a matplotlib figure in the project's style, and writing it to a file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure

from ..formats import write_atomically
from .drawing import FONT_SIZE
from .suffixes import get_figure_format

DPI = 200
DEFAULT_FONT = "DejaVu Sans"
_STYLE = {
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "text.parse_math": False,  # A name may contain dollar signs.
    "svg.fonttype": "none",  # Both keep text editable.
    "pdf.fonttype": 42,
    "agg.path.chunksize": 10_000,
}
_lock = Lock()
"""The style is global, and matplotlib is not thread-safe."""


@contextmanager
def open_figure(path: Path, size_inches: tuple[float, float], texts: Iterable[str]) -> Iterator[Figure]:
    """Yield an empty figure, and then write it to `path`. `texts` have all characters that users typed."""
    file_format = get_figure_format(path)
    with _lock, matplotlib.style.context(["default", _STYLE, {"font.family": _find_fonts("".join(texts))}]):
        figure = Figure(size_inches, layout="constrained")
        yield figure
        with write_atomically(path) as temporary_path:
            figure.savefig(temporary_path, format=file_format, dpi=DPI)


def _find_fonts(text: str) -> list[str]:
    """Return the default font family, and installed families that have the characters that it lacks."""
    missing_codes = {ord(character) for character in text if character.isprintable()}
    families = [DEFAULT_FONT]
    entries = (
        entry
        for entry in font_manager.fontManager.ttflist
        # "Last Resort" has a placeholder for every character.
        if entry.weight == 400 and entry.style == "normal" and "Last" not in entry.name
    )
    for entry in sorted(entries, key=lambda e: (e.name != DEFAULT_FONT, "Sans" not in e.name, e.name)):
        if missing_codes and Path(entry.fname).exists():
            found_codes = set(filter(font_manager.get_font(entry.fname).get_char_index, missing_codes))
            families += [entry.name] * bool(found_codes)
            missing_codes -= found_codes
    return list(dict.fromkeys(families))
