"""JSON Lines: an object for each row of dcftrack's own CSV, with the columns as keys."""

from collections.abc import Iterator

import numpy as np
import orjson

from ...trackers.progress import ProgressCallback
from .cells import PIXEL_DECIMALS, Dialect, replace_surrogates
from .measurement import Measurement
from .tables import generate_csv


class _JsonDialect(Dialect):
    """Each line is the content of a JSON array."""

    def format_numbers(
        self, values: np.ndarray, decimals: int | None = PIXEL_DECIMALS, missing: bytes = b"null"
    ) -> list[bytes]:
        return super().format_numbers(values, decimals, missing)

    def format_text(self, text: str) -> bytes:
        return orjson.dumps(replace_surrogates(text) or None)


def generate_json_lines(measurement: Measurement, progress: ProgressCallback) -> Iterator[bytes]:
    blocks = generate_csv(measurement, progress, _JsonDialect())
    keys = orjson.loads(b"[%b]" % next(blocks))
    for block in blocks:
        rows = (dict(zip(keys, orjson.loads(b"[%b]" % line), strict=True)) for line in block.splitlines())
        yield b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
