"""Vectorised formatting of CSV cells."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import orjson

PIXEL_DECIMALS = 4


@dataclass(frozen=True)
class Dialect:
    separator: bytes = b","
    decimal_mark: bytes = b"."
    preamble: bytes = b""

    def format_numbers(
        self, values: np.ndarray, decimals: int | None = PIXEL_DECIMALS, missing: bytes = b""
    ) -> list[bytes]:
        """The cells of each row of a (rows,) or (rows, columns) array, already joined."""
        if len(values) == 0:
            return []
        if decimals is not None and values.dtype.kind == "f":
            values = values.round(decimals) + 0.0  # Adding zero turns -0.0 into 0.0.
        # orjson prints an array's numbers ten times faster than Python's own formatting.
        text = orjson.dumps(
            np.ascontiguousarray(values).reshape(len(values), -1), option=orjson.OPT_SERIALIZE_NUMPY
        )
        translation = bytes.maketrans(b",.", self.separator + self.decimal_mark)
        return text[2:-2].replace(b"null", missing).translate(translation).split(b"]" + self.separator + b"[")

    def format_text(self, text: str) -> bytes:
        """A cell that a spreadsheet displays as text, and never evaluates as a formula."""
        if _is_formula(text):
            text = "'" + text
        if any(character in text for character in ',;"\t\r\n'):
            text = '"' + text.replace('"', '""') + '"'
        return text.encode(errors="replace")

    def format_line(self, texts: Iterable[str]) -> bytes:
        return self.separator.join(map(self.format_text, texts)) + b"\n"

    def join_columns(self, *columns: Iterable[bytes]) -> bytes:
        return b"\n".join([*map(self.separator.join, zip(*columns, strict=True)), b""])


def _is_formula(text: str) -> bool:
    return text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))


def restore_text(cell: str) -> str:
    """Remove the apostrophe that `Dialect.format_text` puts before a formula."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def replace_surrogates(text: str) -> str:
    """An undecodable command-line argument or file name has surrogates, which JSON and OSC reject."""
    return text.encode(errors="replace").decode()


def round_significant(values: np.ndarray) -> np.ndarray:
    """Rounded to eight significant digits of the largest value, which suits any unit of length and time."""
    largest = np.nanmax(np.abs(values), initial=1e-12)
    return values.round(7 - math.floor(math.log10(largest))) + 0.0


COMMA = Dialect()
# Without the byte-order mark, Excel decodes non-ASCII names incorrectly.
SEMICOLON = Dialect(b";", b",", b"\xef\xbb\xbf")
