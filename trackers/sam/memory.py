"""What SAM attends to: a fixed number of encoded masks."""

from typing import NamedTuple

import numpy as np

ENTRY_COUNT = 6
MAX_TRUSTED_COUNT = 3


class MemoryEntry(NamedTuple):
    tokens: np.ndarray
    pointer: np.ndarray


class SamMemory:
    """The trusted entries, the latest one, and earlier ones that are `spacing` accepted frames apart."""

    def __init__(self, first_entry: MemoryEntry, spacing: int) -> None:
        self._trusted = [first_entry]
        self._recent: list[MemoryEntry] = []
        """The latest first."""
        self._spacing = spacing
        self._addition_count = 0

    def add_trusted_entry(self, entry: MemoryEntry) -> None:
        """The first frame's entry stays. Of the others, the latest stay."""
        self._trusted = [self._trusted[0], entry, *self._trusted[1:]][:MAX_TRUSTED_COUNT]

    def add_entry(self, entry: MemoryEntry) -> None:
        is_latest_kept = self._addition_count % self._spacing == 0
        self._recent = [entry, *self._recent[0 if is_latest_kept else 1 :]][
            : ENTRY_COUNT - len(self._trusted)
        ]
        self._addition_count += 1

    def create_inputs(self) -> tuple[np.ndarray, ...]:
        """Return the tokens, pointers and ages as a batch of one. The first entry fills unused slots."""
        unused_count = ENTRY_COUNT - len(self._trusted) - len(self._recent)
        entries = self._recent + self._trusted + self._trusted[:1] * unused_count
        ages = np.arange(1, ENTRY_COUNT + 1, dtype=np.int64)
        ages[len(self._recent) :] = 0
        tokens, pointers = zip(*entries, strict=True)
        return np.array([tokens]), np.array([pointers]), ages[None]
