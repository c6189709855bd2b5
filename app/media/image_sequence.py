"""Image files as a clip: a directory of them in numeric order, or one multi-page TIFF."""

from contextlib import suppress
from copy import copy
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from .frame_order import sort_frames
from .pixels import IntensityRange
from .source import (
    MAX_FRAMES,
    CancelledError,
    Clip,
    MediaError,
    check_size,
    compute_file_fingerprint,
    translate_read_errors,
)

if TYPE_CHECKING:
    from .tiff import TiffIndex, TiffReader

TIFF_SUFFIXES = (".btf", ".tif", ".tiff")
IMAGE_SUFFIXES = frozenset((".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".webp", *TIFF_SUFFIXES))
ASSUMED_FPS = 30


def is_image(path: Path) -> bool:
    # macOS creates a hidden "._name.jpg" for each file on a memory card.
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def is_tiff(path: Path) -> bool:
    """Whether the file starts with the signature of TIFF or BigTIFF."""
    with translate_read_errors(path), path.open("rb") as file:
        return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read_image(path: Path) -> np.ndarray:
    """A BGR or grey image, upright, at its stored bit depth."""
    # OpenCV cannot open accented paths on Windows, so Python reads the bytes.
    with translate_read_errors(path):
        data = np.fromfile(path, np.uint8)
    try:
        image = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        image = None
    if image is None:
        raise MediaError(f"{path} is not an image that can be read")
    return image


def _index_file(path: Path, cancel: Event) -> TiffIndex | None:
    """None for a file with a single image that `read_image` reads."""
    if cancel.is_set():
        raise CancelledError("opening the images was cancelled")
    if path.suffix.lower() in (".png", ".webp"):
        _check_not_animated(path)
    if path.suffix.lower() in IMAGE_SUFFIXES.difference(TIFF_SUFFIXES) or not is_tiff(path):
        return None
    from .tiff import CorruptTiffError, index_tiff  # tifffile is slow to import.

    try:
        return index_tiff(path, cancel)
    except CorruptTiffError:
        return None  # It is reported when its frame is read, so the other files stay usable.


def _check_not_animated(path: Path) -> None:
    from PIL import Image

    # A corrupt file is reported when its frame is read.
    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(path) as image:
        if (frame_count := getattr(image, "n_frames", 1)) > 1:
            raise MediaError(
                f"{path} is an animation of {frame_count} frames: "
                "open it as a video, or move it out of the directory"
            )


class ImageSequence(Clip):
    """The images of a list of files, in order. A TIFF file gives one frame for each page."""

    notes = (
        f"Images have no timestamps; {ASSUMED_FPS} frames a second is assumed unless a capture rate is set.",
    )

    def __init__(self, location: Path, files: list[tuple[Path, TiffIndex | None]]) -> None:
        self.name = location.name
        self.location = str(location)
        self._files = files
        self._reader: TiffReader | None = None
        self._frame_offsets = np.cumsum([0, *(len(index.pages) if index else 1 for _, index in files)])
        if self._frame_offsets[-1] > MAX_FRAMES:
            raise MediaError(f"{location} is over the limit of {MAX_FRAMES:,} frames: split it")
        self.times = np.arange(self._frame_offsets[-1]) / ASSUMED_FPS
        for path, index in files:
            if index and index.has_channel_pages and len(files) > 1:
                raise MediaError(f"the pages of {path} are channels, not frames: save one channel per file")
            if index and index.is_truncated and not self.truncation_message:
                self.truncation_message = (
                    f"{path.name} is truncated: only its first {len(index.pages)} frames can be read."
                )
        try:
            _, first_image = self._read_stored_image(0)
            self.height, self.width = first_image.shape[:2]
            check_size(self.name, self.width, self.height)
            self._is_grey = first_image.ndim == 2
            self._intensity_range = None
            if first_image.dtype != np.uint8:
                self._intensity_range = IntensityRange.estimate(
                    lambda index: self._read_stored_image(index)[1], len(self)
                )
        finally:
            self.close()

    def _read_stored_image(self, index: int) -> tuple[str, np.ndarray]:
        """A frame's label for error messages, and its image at its stored bit depth."""
        file_index = int(self._frame_offsets.searchsorted(index, "right")) - 1
        path, tiff_index = self._files[file_index]
        if tiff_index is None:
            return str(path), read_image(path)
        if self._reader is None or self._reader.path != path:
            from .tiff import TiffReader

            self.close()
            self._reader = TiffReader(path, tiff_index)
        offset = index - int(self._frame_offsets[file_index])
        label = f"frame {offset} of {path}" if len(tiff_index.pages) > 1 else str(path)
        return label, self._reader.read_frame(offset)

    def _read_image(self, index: int) -> np.ndarray:
        label, image = self._read_stored_image(index)
        height, width = image.shape[:2]
        if (width, height) != (self.width, self.height):
            raise MediaError(
                f"{label} is {width}x{height}, but the first image is {self.width}x{self.height}"
            )
        if (image.dtype == np.uint8) != (self._intensity_range is None):
            raise MediaError(f"{label} does not have the bit depth of the first image")
        if self._intensity_range:
            image = self._intensity_range.apply(image)
        if (image.ndim == 2) != self._is_grey:
            image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY if self._is_grey else cv2.COLOR_GRAY2BGR)
        return image

    def clone(self) -> Self:
        clone = copy(self)
        clone._reader = None
        return clone

    def close(self) -> None:
        if self._reader is not None:
            self._reader.close()
            self._reader = None


class ImageDirectory(ImageSequence):
    def __init__(self, directory: Path, cancel: Event) -> None:
        directory = directory.resolve()
        with translate_read_errors(directory):
            paths = list(filter(is_image, directory.iterdir()))
        if not paths:
            raise MediaError(f"the directory {directory} has no images")
        super().__init__(directory, [(path, _index_file(path, cancel)) for path in sort_frames(paths)])

    def compute_fingerprint(self) -> str:
        samples = (self._files[index][0] for index in (0, len(self._files) // 2, -1))
        return f"{len(self)}-{compute_file_fingerprint(*samples)}"


class TiffStack(ImageSequence):
    def __init__(self, path: Path, cancel: Event) -> None:
        from .tiff import index_tiff

        path = path.absolute()
        super().__init__(path, [(path, index_tiff(path, cancel))])

    def compute_fingerprint(self) -> str:
        return compute_file_fingerprint(Path(self.location))
