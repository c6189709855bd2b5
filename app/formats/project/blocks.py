"""Arrays as members named `DIRECTORY/FIRST_FRAME.npy`, so that a small edit changes few members."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from tokenize import TokenError

import msgspec
import numpy as np

from ...model.columns import BLOCK_FRAMES, Column, Columns, split_frames
from .container import Members
from .schema import Count

ARRAY_BLOCK_FRAMES = 1024
_BLOCK_NAME = re.compile(r"(?P<directory>.+)/[0-9]{8}\.(npy|msgpack)", re.DOTALL)


def encode_array(directory: str, frames: np.ndarray, array: np.ndarray) -> Iterator[tuple[str, bytes]]:
    """Yield the members of `array`, which has an element for each of the ascending `frames`."""
    for index, selection in split_frames(frames, ARRAY_BLOCK_FRAMES):
        yield f"{directory}/{index * ARRAY_BLOCK_FRAMES:08}.npy", _encode_npy(array[selection])


def encode_columns(directory: str, columns: Columns) -> Iterator[tuple[str, bytes]]:
    for name, column in columns.items():
        for index, block in column.blocks.items():
            stem = f"{directory}/{name}/{index * BLOCK_FRAMES:08}"
            values = block.values
            if values.dtype.hasobject:
                by_frame = dict(zip(block.frames.tolist(), values, strict=True))
                yield f"{stem}.msgpack", msgspec.msgpack.encode(by_frame)
            else:
                records = np.empty(len(values), [("frame", "<i4"), ("value", values.dtype, values.shape[1:])])
                records["frame"] = block.frames
                records["value"] = values
                yield f"{stem}.npy", _encode_npy(records)


class BlockReader:
    """Removes from `members` each one that it decodes, which leaves those that this release does not know."""

    def __init__(self, members: Members) -> None:
        self._members = members
        self._names_by_directory: dict[str, list[str]] = defaultdict(list)
        for name in sorted(members):
            if match := _BLOCK_NAME.fullmatch(name):
                self._names_by_directory[match["directory"]].append(name)

    def pop_array(self, directory: str, dtype: np.dtype) -> np.ndarray:
        blocks = [self._pop_block(name) for name in self._names_by_directory.pop(directory, [])]
        return _concatenate_blocks(directory, [np.zeros(0, dtype), *blocks])

    def pop_columns(self, directory: str, frame_count: int) -> Columns:
        prefix = f"{directory}/"
        columns = {}
        for column_directory in [name for name in self._names_by_directory if name.startswith(prefix)]:
            blocks = [self._pop_block(name) for name in self._names_by_directory.pop(column_directory)]
            records = _concatenate_blocks(column_directory, blocks)
            if records.dtype.names != ("frame", "value") or records.dtype["frame"] != "<i4":
                raise ValueError(f"{column_directory} must have the fields frame (int32) and value")
            check_frames(records["frame"], frame_count, column_directory)
            columns[column_directory.removeprefix(prefix)] = Column().set_values(
                records["frame"], records["value"]
            )
        return columns

    def _pop_block(self, name: str) -> np.ndarray:
        data = self._members.pop(name)
        try:
            if name.endswith(".npy"):
                return _decode_npy(data)
            by_frame = msgspec.msgpack.decode(data, type=dict[Count, bytes])
            return np.array(list(by_frame.items()), [("frame", "<i4"), ("value", object)])
        # NumPy's header parser raises all of these.
        except (ValueError, TypeError, IndexError, SyntaxError, TokenError, OverflowError) as error:
            raise ValueError(f"{name}: {error}") from None


def check_frames(frames: np.ndarray, frame_count: int, description: str) -> None:
    if (np.diff(frames.astype(np.int64), prepend=-1, append=frame_count) <= 0).any():
        raise ValueError(f"the frames of {description} must ascend and stay below {frame_count}")


def _concatenate_blocks(directory: str, blocks: list[np.ndarray]) -> np.ndarray:
    for block in blocks:
        if block.dtype != blocks[0].dtype:
            raise ValueError(f"{directory}: expected the data type {blocks[0].dtype}, got {block.dtype}")
    return np.concatenate(blocks)


def _encode_npy(array: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, (1, 0), allow_pickle=False)
    return stream.getvalue()


def _decode_npy(data: bytes) -> np.ndarray:
    """Return a one-dimensional view of `data`. `np.load` would allocate whatever the header declares."""
    stream = io.BytesIO(data)
    if (version := np.lib.format.read_magic(stream)) != (1, 0):
        raise ValueError(f"expected .npy version (1, 0), got {version}")
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    array = np.frombuffer(data, dtype, offset=stream.tell())
    if shape != array.shape or array.ndim != 1:
        raise ValueError(f"its header declares the shape {shape}, but it has {len(array)} elements")
    return array
