"""Optional values by frame, such as rotated boxes, masks or camera transforms."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

BLOCK_FRAMES = 256


@dataclass(frozen=True, eq=False)
class Block:
    frames: np.ndarray
    """(count,) ascending, at least one."""
    values: np.ndarray
    """(count, ...) numbers, or (count,) `bytes` objects."""

    def __post_init__(self) -> None:
        self.frames.flags.writeable = self.values.flags.writeable = False

    @cached_property
    def byte_count(self) -> int:
        return self.values.nbytes + (sum(map(len, self.values)) if self.values.dtype.hasobject else 0)


@dataclass(frozen=True, eq=False)
class Column:
    """An immutable, sparse map from frames to numeric arrays of one type and shape, or to `bytes`.

    A modified column shares its unchanged blocks with the original, so snapshots and undo copy no values.
    """

    blocks: Mapping[int, Block] = field(default_factory=dict)
    """By `frame // BLOCK_FRAMES`."""

    def get_value(self, frame: int) -> Any:
        """Return the value on `frame`, or None."""
        block = self.blocks.get(frame // BLOCK_FRAMES)
        if block is None or frame not in block.frames:
            return None
        return block.values[block.frames.searchsorted(frame)]

    def copy_values(self, frames: np.ndarray, output: np.ndarray) -> None:
        """Copy the value on each of the ascending `frames` that has one to the same index of `output`."""
        for index, selection in split_frames(frames, BLOCK_FRAMES):
            if block := self.blocks.get(index):
                indices = block.frames.searchsorted(frames[selection]).clip(max=len(block.frames) - 1)
                has_value = block.frames[indices] == frames[selection]
                output[selection][has_value] = block.values[indices[has_value]]

    def to_arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the (count,) ascending frames that have a value, and the (count, ...) values."""
        blocks = [self.blocks[index] for index in sorted(self.blocks)]
        if not blocks:
            return np.zeros(0, int), np.zeros(0)
        return (
            np.concatenate([block.frames for block in blocks]),
            np.concatenate([block.values for block in blocks]),
        )

    def set_values(self, frames: ArrayLike, values: np.ndarray | list[bytes]) -> Column:
        """Return a column that also has `values` on the ascending `frames`."""
        frames = np.asarray(frames, int)
        values = self._convert_values(values)
        if len(values) != len(frames):
            raise ValueError(f"expected a value for each of {len(frames)} frames, got {len(values)}")
        if (np.diff(frames, prepend=-1) <= 0).any():
            raise ValueError("the frames of a column must ascend from 0 or above")
        blocks: dict[int, Block | None] = {}
        for index, selection in split_frames(frames, BLOCK_FRAMES):
            old = self.blocks.get(index) or Block(frames[:0], values[:0])
            # Of equal frames, `unique` returns the first, which is the new one.
            merged_frames, order = np.unique(
                np.concatenate([frames[selection], old.frames]), return_index=True
            )
            blocks[index] = Block(merged_frames, np.concatenate([values[selection], old.values])[order])
        return self._replace_blocks(blocks)

    def remove_values(self, frames: np.ndarray) -> Column:
        """Return a column that has no value on the ascending `frames`."""
        blocks: dict[int, Block | None] = {}
        for index, selection in split_frames(frames, BLOCK_FRAMES):
            if block := self.blocks.get(index):
                is_kept = np.isin(block.frames, frames[selection], invert=True)
                if not is_kept.any():
                    blocks[index] = None
                elif not is_kept.all():
                    blocks[index] = Block(block.frames[is_kept], block.values[is_kept])
        return self._replace_blocks(blocks)

    def _replace_blocks(self, changes: dict[int, Any]) -> Column:
        """Return a column with these blocks. None removes one.

        The latest changes are layered over the other blocks, so writing frame by frame copies the index
        of blocks once per block, not once per frame.
        """
        if not changes:
            return self
        latest, others = self._get_layers()
        if None in changes.values():
            return Column({index: block for index, block in {**others, **latest, **changes}.items() if block})
        if not latest.keys() <= changes.keys():
            others = {**others, **latest}
        return Column(ChainMap(changes, others))

    def _get_layers(self) -> list[Any]:
        return self.blocks.maps if isinstance(self.blocks, ChainMap) else [{}, self.blocks]

    def _convert_values(self, values: np.ndarray | list[bytes]) -> np.ndarray:
        array = np.array(values, object) if isinstance(values, list) else values
        is_bytes = array.dtype == object and all(isinstance(value, bytes) for value in array)
        if array.dtype.kind not in "biuf" and not is_bytes:
            raise ValueError(f"column values must be a numeric array or a list of bytes, got {array.dtype}")
        if block := next((block for layer in self._get_layers() for block in layer.values()), None):
            expected = block.values
            if (array.dtype, array.shape[1:]) != (expected.dtype, expected.shape[1:]):
                raise ValueError(
                    f"expected {expected.dtype} values of shape {expected.shape[1:]}, "
                    f"got {array.dtype} values of shape {array.shape[1:]}"
                )
        return array


Columns = Mapping[str, Column]
"""By name. Never modified, since snapshots and undo steps share it."""


def split_frames(frames: np.ndarray, block_frames: int) -> Iterator[tuple[int, slice]]:
    """Yield each block index, `frame // block_frames`, of the ascending `frames`, and its slice of them."""
    indices = frames // block_frames
    starts = np.flatnonzero(np.diff(indices, prepend=-1)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(frames)], strict=False):
        yield int(indices[start]), slice(start, stop)


def count_replaced_bytes(before: Columns, after: Columns) -> int:
    """Return the size of the blocks of `before` that `after` does not share."""
    return sum(
        block.byte_count
        for name, column in before.items()
        if column is not (successor := after.get(name, Column()))
        for index, block in column.blocks.items()
        if block is not successor.blocks.get(index)
    )
