"""8-bit 4:2:0 YCbCr images, which pass from a decoder to an encoder without a colour conversion."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from .padding import pad_image

if TYPE_CHECKING:
    import av
    from av.video.reformatter import VideoReformatter

PIXEL_FORMAT = "yuv420p"
SUBSAMPLING = (1, 2, 2)
"""The size of a sample of each plane, in pixels."""
FULL_RANGE = 2


class ColourTags(NamedTuple):
    """FFmpeg's attribute names, with ITU-T H.273's values. The default is limited-range BT.709."""

    colorspace: int = 1
    color_primaries: int = 1
    color_trc: int = 1
    color_range: int = 1

    @classmethod
    def from_frame(cls, frame: av.VideoFrame) -> ColourTags:
        return cls(*(int(getattr(frame, name)) for name in cls._fields))

    def apply_to(self, owner: av.VideoFrame | av.VideoCodecContext) -> None:
        for name, value in self._asdict().items():
            setattr(owner, name, value)


BT709 = ColourTags()


@dataclass(frozen=True, eq=False)
class PlanarImage:
    planes: tuple[np.ndarray, ...]
    """Y, Cb and Cr, writable. Y is padded to an even width and height."""
    size: tuple[int, int]
    """The (width, height) without padding."""
    tags: ColourTags = BT709

    @classmethod
    def from_bgr(
        cls, image: np.ndarray, tags: ColourTags = BT709, reformatter: VideoReformatter | None = None
    ) -> PlanarImage:
        """`image` may also be grey."""
        frame = convert_to_frame(image, tags, reformatter)
        return cls(get_plane_views(frame), (image.shape[1], image.shape[0]), tags)

    def to_frame(self) -> av.VideoFrame:
        import av

        height, width = self.planes[0].shape
        frame = av.VideoFrame(width, height, PIXEL_FORMAT)
        for view, plane in zip(get_plane_views(frame), self.planes, strict=True):
            view[:] = plane
        self.tags.apply_to(frame)
        return frame

    def to_bgr(self) -> np.ndarray:
        width, height = self.size
        return self.to_frame().to_ndarray(format="bgr24", threads=1)[:height, :width]

    def convert_colour(self, colour: str) -> tuple[int, ...]:
        """Return the sample value in each plane of `colour`, which is #rrggbb."""
        return _convert_colour(colour, self.tags)

    def warp(self, origin: np.ndarray, zoom: float, size: tuple[int, int], fill: str | None) -> PlanarImage:
        """Return an image of `size` whose top-left corner is at `origin` (x, y), magnified by `zoom`.

        Pixels outside this image get the colour `fill`, or repeat its edge if that is None.
        """
        width, height = size
        border_mode = cv2.BORDER_CONSTANT if fill else cv2.BORDER_REPLICATE
        fill_values = self.convert_colour(fill or "#000000")
        planes = []
        for plane, factor, fill_value in zip(self.planes, SUBSAMPLING, fill_values, strict=True):
            # OpenCV's coordinates are those of the samples' centres.
            x, y = origin / factor + 0.5 / zoom - 0.5
            planes.append(
                cv2.warpAffine(
                    plane,
                    np.array([[1 / zoom, 0, x], [0, 1 / zoom, y]]),
                    ((width + 1) // 2 * 2 // factor, (height + 1) // 2 * 2 // factor),
                    flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                    borderMode=border_mode,
                    borderValue=(fill_value,),
                )
            )
        return PlanarImage(tuple(planes), size, self.tags)


def get_plane_views(frame: av.VideoFrame) -> tuple[np.ndarray, ...]:
    """Return arrays that share the memory of an 8-bit planar `frame`."""
    return tuple(
        np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))
        for plane in frame.planes
    )


def convert_to_frame(
    image: np.ndarray, tags: ColourTags = BT709, reformatter: VideoReformatter | None = None
) -> av.VideoFrame:
    """Convert a BGR or grey `image`, and pad it to an even size."""
    import av
    from av.video.reformatter import Colorspace, VideoReformatter

    return (reformatter or VideoReformatter()).reformat(
        av.VideoFrame.from_ndarray(pad_image(image), "gray" if image.ndim == 2 else "bgr24"),
        format=PIXEL_FORMAT,
        dst_colorspace=tags.colorspace if tags.colorspace in Colorspace else Colorspace.ITU601,
        src_color_range="JPEG",
        dst_color_range="JPEG" if tags.color_range == FULL_RANGE else "MPEG",
        threads=1,
    )


@cache
def _convert_colour(colour: str, tags: ColourTags) -> tuple[int, ...]:
    patch = np.full((16, 16, 3), list(bytes.fromhex(colour[1:7])[::-1]), np.uint8)
    return tuple(int(plane[0, 0]) for plane in PlanarImage.from_bgr(patch, tags).planes)
