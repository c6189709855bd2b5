"""Video files, as displayed: upright, with square pixels, and deinterlaced."""

from copy import copy
from pathlib import Path
from threading import Event

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from .audio import AudioSource
from .color import UNSUPPORTED_MATRICES, convert_to_bgr, reformat_frame
from .padding import pad_image, parse_size_tag
from .pixels import IntensityRange, Orientation, deinterlace
from .planar import FULL_RANGE, PIXEL_FORMAT, ColourTags, PlanarImage, get_plane_views
from .source import Clip, MediaError, check_size, compute_file_fingerprint
from .timing import describe_timing
from .video_decoder import Decoder, get_tags, open_container
from .video_index import VideoIndex, has_timestamps, index_video

_PASS_THROUGH_MATRICES = frozenset((1, 2, 4, 5, 6, 7))
"""H.273's values for BT.709, unspecified, FCC, BT.601 twice, and SMPTE 240M."""


class VideoFile(Clip):
    def __init__(self, path: Path, cancel: Event) -> None:
        self._path = path.absolute()
        self.name = path.name
        self.location = str(self._path)
        container, stream = open_container(path)
        with container:
            check_size(self.name, stream.codec_context.width, stream.codec_context.height)
            pixel_aspect = stream.sample_aspect_ratio or 1
            tags = get_tags(stream)
            is_timed = has_timestamps(container)
            index = index_video(container, stream, cancel)
        if index is None:
            raise MediaError(f"{path} has no frame that can be decoded")
        first_frame = self._open_decoder(index)
        self.times = self._index.times
        self._reformatter = VideoReformatter()
        self._colour_tags: ColourTags | None = None
        """Those of the first planar image that was read."""

        # Frames of another size, after a resolution change in the stream, are scaled to this one.
        self._unrotated_size = max(round(first_frame.width * pixel_aspect), 1), first_frame.height
        check_size(self.name, *self._unrotated_size)
        matrix = first_frame.side_data.get("DISPLAYMATRIX")
        self._orientation = Orientation.from_matrix(memoryview(matrix).cast("i")) if matrix else Orientation()
        self._cropped_size = parse_size_tag(tags, self._unrotated_size)
        self.width, self.height = self._cropped_size[:: -1 if self._orientation.is_transposed else 1]
        self._pixel_format = "bgr24"
        self._intensity_range = None
        if first_frame.format.name == "gray":
            self._pixel_format = "gray"
        elif first_frame.format.name.startswith("gray"):
            self._pixel_format = "gray16le"
            self._intensity_range = IntensityRange.estimate(
                lambda index: self._convert_frame(self._decoder.decode_frame(index)), len(self)
            )

        self.notes = describe_timing(self.times)
        if not (is_timed and index.is_timed):
            self.notes += (f"The video has no usable timestamps; {self.fps:.4g} frames a second is assumed.",)
        if pixel_aspect != 1:
            self.notes += (f"Its pixels are not square; coordinates are in {self.width}x{self.height}.",)
        if first_frame.interlaced_frame:
            self.notes += ("The video is interlaced; one field of each frame is used.",)
        if first_frame.colorspace in UNSUPPORTED_MATRICES:
            self.notes += (
                f"Colour matrix {first_frame.colorspace} is not supported; colours are approximate.",
            )
        if index.is_truncated:
            self.truncation_message = (
                f"{self.name} is truncated: only its first {len(self)} frames can be read."
            )

    def _open_decoder(self, index: VideoIndex) -> av.VideoFrame:
        """Remove the packets that decode to no frame from `index`, and return the first frame."""
        self._index = index
        self._decoder = Decoder(self._path, index)
        if index.timestamps is None:
            dropped_count = self._decoder.count_dropped_frames(index.keyframes[0])
            if 0 < dropped_count < len(index.times):
                self._replace_index(index.drop_leading_frames(dropped_count))
        first_frame = self._decoder.decode_frame(0)
        if (
            first_frame.interlaced_frame
            and len(self._index.times) > 2
            and self._decoder.decode_frame(1) is first_frame
        ):
            self._replace_index(self._index.drop_second_fields())
        return first_frame

    def _replace_index(self, index: VideoIndex) -> None:
        self._decoder.close()
        self._index = index
        self._decoder = Decoder(self._path, index)

    def _convert_frame(self, frame: av.VideoFrame) -> np.ndarray:
        if self._pixel_format == "bgr24":
            image = convert_to_bgr(self._reformatter, frame, self._unrotated_size)
        else:
            image = reformat_frame(self._reformatter, frame, self._unrotated_size, self._pixel_format)
        width, height = self._cropped_size
        return np.ascontiguousarray(image[:height, :width])

    def _read_image(self, index: int) -> np.ndarray:
        frame = self._decoder.decode_frame(index)
        image = self._convert_frame(frame)
        if self._intensity_range:
            image = self._intensity_range.apply(image)
        if frame.interlaced_frame:
            image = deinterlace(image)
        return self._orientation.apply(image)

    def read_planar_image(self, index: int) -> PlanarImage | None:
        """Return the decoded samples and colour tags of standard-dynamic-range YCbCr video, or else None."""
        frame = self._decoder.decode_frame(index)
        tags = self._colour_tags = self._colour_tags or ColourTags.from_frame(frame)
        if (
            not frame.format.name.startswith("yuv")
            or tags.colorspace not in _PASS_THROUGH_MATRICES
            or tags.color_primaries == ColorPrimaries.BT2020
            or tags.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
        ):
            return None
        pixel_format = "yuvj420p" if tags.color_range == FULL_RANGE else PIXEL_FORMAT
        converted = self._reformatter.reformat(frame, *self._unrotated_size, pixel_format, threads=1)
        width, height = self._cropped_size
        luma, *chroma = get_plane_views(converted)
        planes = []
        for view in (luma[:height, :width], *chroma):
            plane = self._orientation.apply(deinterlace(view) if frame.interlaced_frame else view)
            # The codec predicts later frames from its own buffer.
            planes.append(view.copy() if plane is view else plane)
        planes[0] = pad_image(planes[0])
        return PlanarImage(tuple(planes), (self.width, self.height), tags)

    def get_audio_source(self, frames: range) -> AudioSource:
        timestamps = self._index.timestamps
        return AudioSource(
            self._path,
            None if timestamps is None else int(timestamps[0]),
            float(self.times[frames.start]),
            float(self.times[frames.stop]) if frames.stop < len(self) else float("inf"),
        )

    def clone(self) -> VideoFile:
        clone = copy(self)
        clone._decoder = Decoder(self._path, self._index)
        clone._reformatter = VideoReformatter()
        return clone

    def compute_fingerprint(self) -> str:
        return compute_file_fingerprint(self._path)

    def close(self) -> None:
        self._decoder.close()
