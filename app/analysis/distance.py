"""The length of a path."""

import numpy as np

from ...trackers.runtime.jit import kernel


@kernel
def compute_path_length(points: np.ndarray, span: np.ndarray, dead_band: float) -> float:
    """Return the length of (rows, 2) `points`, without the jumps between rows whose `span` differs.

    A point within `dead_band` of the last counted one is skipped, unless it ends a span. Jitter around
    one position thus adds nothing, while a slow drift counts in full.
    """
    length = 0.0
    anchor = 0
    for row in range(1, len(points)):
        if span[row] != span[anchor]:
            anchor = row
            continue
        chord = np.hypot(points[row, 0] - points[anchor, 0], points[row, 1] - points[anchor, 1])
        if chord > dead_band or row == len(points) - 1 or span[row + 1] != span[row]:
            length += chord
            anchor = row
    return length
