"""The frames of a TIFF file, listed from its metadata and decoded one at a time."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from pathlib import Path
from threading import Event

import cv2
import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPage

from .pixels import Orientation
from .source import MAX_FRAMES, CancelledError, MediaError, check_size, translate_read_errors

# Keeps tifffile's log off stderr: defects are reported as `Clip.damage` or a MediaError.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_MAX_CHANNEL_COUNT = 4
"""A longer channel axis is treated as time: by default, writers label a plain stack's axis as channels."""
_ORIENTATIONS = {
    2: Orientation(False, True, False),
    3: Orientation(False, True, True),
    4: Orientation(False, False, True),
    5: Orientation(True, False, False),
    6: Orientation(True, True, False),
    7: Orientation(True, True, True),
    8: Orientation(True, False, True),
}


class CorruptTiffError(MediaError):
    """The file's structure or pixel data cannot be parsed."""


@dataclass(frozen=True, slots=True)
class TiffIndex:
    pages: Sequence[int]
    """The page index of each frame."""
    is_contiguous: bool = False
    """The frames follow the first page's data without IFDs of their own, as in ImageJ files over 4 GB."""
    is_truncated: bool = False
    has_channel_pages: bool = False


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    with translate_read_errors(path):
        try:
            yield
        except MediaError, OSError:
            raise
        except Exception as error:  # tifffile and its codecs raise many types for corrupt data.
            raise CorruptTiffError(f"{path} is not a TIFF file that can be read: {error}") from None


def index_tiff(path: Path, cancel: Event) -> TiffIndex:
    """Raises MediaError if the pages span more than one axis."""
    with _translate_errors(path), TiffFile(path) as tiff:
        pages, is_truncated = _list_pages(tiff, cancel)
        first_page = tiff.pages.first
        has_one_ifd = len(tiff.pages) == 1
        # A single plane of a multi-file OME-TIFF would otherwise open every other file.
        axes = [] if has_one_ifd and tiff.is_ome else _get_page_axes(tiff, path)
        has_channel_pages = any(axis == "C" and size <= _MAX_CHANNEL_COUNT for axis, size in axes)
        metadata = tiff.imagej_metadata or {}
        declared_count = metadata.get("images", prod(size for _, size in axes))
        is_contiguous = has_one_ifd and declared_count > 1 and first_page.is_final
        if is_contiguous:
            stored_count = (tiff.filehandle.size - first_page.dataoffsets[0]) // first_page.nbytes
            pages = range(min(declared_count, stored_count, MAX_FRAMES + 1))
            is_truncated = stored_count < declared_count
        if not pages:
            raise CorruptTiffError(f"{path} has no complete full-resolution page")
        return TiffIndex(pages, is_contiguous, is_truncated, has_channel_pages)


def _list_pages(tiff: TiffFile, cancel: Event) -> tuple[Sequence[int], bool]:
    """The indices of the complete pages that are not thumbnails, and whether the file is truncated."""
    file = tiff.filehandle
    widths = {}
    is_truncated = False
    for index in range(len(tiff.pages)):
        if cancel.is_set():
            raise CancelledError("opening the TIFF file was cancelled")
        page = tiff.pages.get(index).aspage()
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
        if max(ends, default=0) > file.size:
            is_truncated = True
            break
        if not (page.is_reduced or page.is_mask):
            widths[index] = page.imagewidth
    # tifffile only logs an IFD offset that points past the end of the file.
    if offset := tiff.pages.next_page_offset:
        file.seek(offset)
        is_truncated |= any(file.read(tiff.tiff.offsetsize))
    # Not every writer flags its thumbnails.
    full_width = max(widths.values(), default=0)
    return [index for index, width in widths.items() if 2 * width > full_width], is_truncated


def _get_page_axes(tiff: TiffFile, path: Path) -> list[tuple[str, int]]:
    """The code and size of the axis that the pages span, if any."""
    all_axes = [
        [(axis, size) for axis, size in zip(s.axes, s.shape, strict=True) if size > 1 and axis not in "YXS"]
        for s in tiff.series
        if not s.keyframe.is_reduced
    ]
    if metadata := tiff.imagej_metadata:
        # tifffile drops the axes of a truncated ImageJ file.
        sizes = {
            "T": metadata.get("frames", 1),
            "Z": metadata.get("slices", 1),
            "C": metadata.get("channels", 1),
        }
        if tiff.pages.first.samplesperpixel == 1:
            all_axes.append([(axis, size) for axis, size in sizes.items() if size > 1])
    stack_axes = [axes for axes in all_axes if axes]
    if tiff.is_ome and not metadata and len(stack_axes) > 1:
        stack_axes = [[("series", len(stack_axes)), *stack_axes[0]]]
    for axes in stack_axes:
        if len(axes) > 1:
            description = ", ".join(f"{axis}={size}" for axis, size in axes)
            raise MediaError(
                f"{path} is a hyperstack ({description}), so its frame order is ambiguous: "
                "save one channel, slice and position as a time series"
            )
    return stack_axes[0] if stack_axes else []


class TiffReader:
    """Holds the file open. Not thread-safe."""

    def __init__(self, path: Path, index: TiffIndex) -> None:
        self.path = path
        self._index = index
        with _translate_errors(path):
            self._tiff = TiffFile(path)

    def read_frame(self, frame_index: int) -> np.ndarray:
        """A BGR or grey image, upright, at its stored bit depth."""
        with _translate_errors(self.path):
            page_index = 0 if self._index.is_contiguous else self._index.pages[frame_index]
            page = self._tiff.pages.get(page_index).aspage()
            check_size(self.path.name, page.imagewidth, page.imagelength)
            if not _is_grey_or_rgb(page):
                return self._read_with_opencv(page_index)
            if self._index.is_contiguous:
                assert page.dtype is not None
                offset = page.dataoffsets[0] + frame_index * page.nbytes
                dtype = page.dtype.newbyteorder(self._tiff.byteorder)
                samples = self._tiff.filehandle.read_array(dtype, page.size, offset)
            else:
                samples = page.asarray(maxworkers=1)
            image = _convert_samples(samples, page, self.path)
            orientation = _ORIENTATIONS.get(page.tags.valueof("Orientation"), Orientation())
            return orientation.apply(np.ascontiguousarray(image))

    def _read_with_opencv(self, page_index: int) -> np.ndarray:
        """For CMYK, CIELAB and YCbCr, which tifffile does not convert."""
        data = np.memmap(self.path, np.uint8, "r")
        is_read, images = cv2.imdecodemulti(data, cv2.IMREAD_COLOR, range=(page_index, page_index + 1))
        if not is_read:
            raise MediaError(f"page {page_index} of {self.path} has a colour space that cannot be read")
        return images[0]

    def close(self) -> None:
        self._tiff.close()


def _is_grey_or_rgb(page: TiffPage) -> bool:
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression == COMPRESSION.JPEG  # Its decoder returns RGB.
    return page.photometric <= PHOTOMETRIC.PALETTE


def _convert_samples(samples: np.ndarray, page: TiffPage, path: Path) -> np.ndarray:
    """BGR or grey with black at the minimum, from a page's samples in stored order."""
    is_rgb = page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    if page.imagedepth > 1 or (page.samplesperpixel > 2 and not is_rgb):
        raise MediaError(f"{path} has several images in each page (shape {page.shape}): save one per page")
    # `shaped` is (planar samples, depth, height, width, interleaved samples).
    image = np.moveaxis(samples.reshape(page.shaped)[:, 0], 0, -1).reshape(*page.shaped[2:4], -1)
    image = image[..., 2::-1] if is_rgb else image[..., 0]
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        # Some writers store 8-bit entries, against the specification.
        palette = page.colormap >> (8 if page.colormap.max() > 255 else 0)
        return palette[::-1].T.astype(np.uint8)[image.astype(np.uint16)]
    is_inverted = page.photometric == PHOTOMETRIC.MINISWHITE
    if image.dtype.kind not in "bu" or image.itemsize > 2:
        return image.astype(np.float32) * (-1 if is_inverted else 1)
    maximum = 2**page.bitspersample - 1 if isinstance(page.bitspersample, int) else 255
    if maximum < 255:
        image = np.rint(image * (255 / maximum)).astype(np.uint8)
        maximum = 255
    return maximum - image if is_inverted else image
