"""Exact random access to a video's frames: seek to a keyframe, then decode forward."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, islice
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from .process import get_codec_thread_count
from .source import MediaError
from .video_index import Keyframe, VideoIndex, demux_packets

BACKWARD_CACHE_BYTES = 256 << 20
"""The cache for the frames that a backward step decodes first, which the next steps will request."""
MAX_BACKWARD_STEP = 16
_MAX_LEADING_FRAMES = 16
"""The longest run of B-frames that H.264 and HEVC encoders write."""


def open_container(path: Path) -> tuple[InputContainer, av.VideoStream]:
    """The file and its main video stream."""
    try:
        # The whitelist prevents a playlist with a video's suffix from accessing the network.
        options = {"protocol_whitelist": "file"}
        container = av.open(f"file:{path}", container_options=options)
    except OSError as error:
        raise MediaError(f"cannot read {path}: {error.strerror}") from None
    except av.FFmpegError:
        raise MediaError(f"{path} is not a video, or its recording was never finished") from None
    stream = container.streams.best("video")
    # FFmpeg would render a text file as a video of a terminal.
    if container.format.name == "tty":
        problem = "is not a video"
    elif not isinstance(stream, av.VideoStream) or stream.disposition & Disposition.attached_pic:
        problem = "has no video stream"
    elif stream.codec_context is None:
        problem = "uses a video codec that cannot be decoded"
    else:
        return container, stream
    container.close()
    raise MediaError(f"{path} {problem}")


def get_tags(owner: InputContainer | av.VideoStream) -> dict[str, str]:
    """`owner.metadata` with lower-case keys. Matroska stores them in upper case."""
    return {key.lower(): value for key, value in owner.metadata.items()}


class Decoder:
    _stream: av.VideoStream

    def __init__(self, path: Path, index: VideoIndex) -> None:
        self._path = path
        self._index = index
        self._container: InputContainer | None = None
        self._frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._position: int | None = None
        """The index of the last decoded frame."""
        self._cache: dict[int, av.VideoFrame] = {}
        self._requested_index = -1
        self._first_needed_index = 0
        self._has_decode_error = False
        self._dropped_counts: dict[Keyframe, int] = {}

    def decode_frame(self, frame_index: int) -> av.VideoFrame:
        is_backward_step = 0 < self._requested_index - frame_index <= MAX_BACKWARD_STEP
        self._requested_index = frame_index
        if frame_index not in self._cache:
            try:
                self._decode_to(frame_index, self._get_cache_capacity() if is_backward_step else 0)
            except (av.FFmpegError, OSError) as error:
                self.close()
                raise MediaError(
                    f"cannot read frame {frame_index} of {self._path}: {error.strerror}"
                ) from None
        return self._cache[frame_index]

    def count_dropped_frames(self, key: Keyframe) -> int:
        """The number of packets that decode to no frame when decoding starts at `key`.

        In an open GOP, the frames that are stored after the keyframe but shown before it reference the
        previous GOP, and the codec drops them. Without timestamps, only decoding reveals their number.
        """
        if key not in self._dropped_counts:
            self._frames = iter(())
            self._position = None
            packet_count = frame_count = 0
            try:
                for packet in self._seek_packets(key):
                    if frame_count and (packet.is_keyframe or packet_count > _MAX_LEADING_FRAMES):
                        break
                    packet_count += 1
                    with suppress(av.InvalidDataError):
                        frame_count += len(self._stream.decode(packet))
                with suppress(av.InvalidDataError):
                    frame_count += len(self._stream.decode(None))
            except (av.FFmpegError, OSError) as error:
                self.close()
                raise MediaError(f"cannot decode {self._path}: {error.strerror}") from None
            self._dropped_counts[key] = max(packet_count - frame_count, 0)
        return self._dropped_counts[key]

    def close(self) -> None:
        self._frames = iter(())
        self._position = None
        self._cache = {}
        self._close_container()

    def _close_container(self) -> None:
        if self._container is not None:
            # Importing some releases of torchvision turns PyAV's logging on. A codec's thread that logs
            # then waits for the GIL, while closing holds it and waits for that thread.
            av.logging.set_level(None)
            self._container.close()
            self._container = None

    def _get_cache_capacity(self) -> int:
        """The number of frames before the requested one that fit in the cache."""
        sample = next(iter(self._cache.values()), None)
        return BACKWARD_CACHE_BYTES // sum(plane.buffer_size for plane in sample.planes) if sample else 0

    def _decode_to(self, frame_index: int, history_length: int) -> None:
        keyframes = self._index.keyframes
        key_index = max(
            bisect_right(keyframes, frame_index, key=lambda keyframe: keyframe.frame_index) - 1, 0
        )
        self._first_needed_index = frame_index - history_length
        previous = None
        if (
            self._position is not None
            and keyframes[key_index].frame_index - 1 <= self._position < frame_index
        ):
            previous = self._cache.get(self._position)
        else:
            self._frames = self._decode_from(self._resolve_keyframe(key_index, frame_index))
        self._cache = {}
        for position, frame in self._frames:
            self._position = position
            if position >= self._first_needed_index:
                self._cache[position] = frame
            if position >= frame_index:
                break
            previous = frame
        else:
            self._has_decode_error |= frame_index < len(self._index.times) - 1
        if frame_index in self._cache:
            self._has_decode_error = False
        elif previous is None or self._has_decode_error:
            self.close()
            raise MediaError(f"frame {frame_index} of {self._path} is corrupt and cannot be decoded")
        else:
            # Some codecs store "no change" as a packet that decodes to no frame.
            self._cache[frame_index] = previous

    def _resolve_keyframe(self, key_index: int, frame_index: int) -> Keyframe:
        """The last keyframe up to `key_index` that decodes `frame_index`, with its exact first frame."""
        keyframes = self._index.keyframes
        if self._index.timestamps is not None:
            return keyframes[key_index]
        for key in keyframes[key_index:0:-1]:
            first_frame = key.frame_index + self.count_dropped_frames(key)
            if first_frame <= frame_index:
                return key._replace(frame_index=first_frame)
        return keyframes[0]._replace(frame_index=0)

    def _decode_from(self, key: Keyframe) -> Iterator[tuple[int, av.VideoFrame]]:
        timestamps = self._index.timestamps
        counter = count(key.frame_index)
        self._has_decode_error = False
        packets = self._seek_packets(key)
        can_skip_frames = self._stream.codec_context.name == "h264"
        for packet in chain(packets, [None]):  # None flushes the codec.
            if can_skip_frames and timestamps is not None and packet is not None:
                # Before the requested frame, only reference frames need decoding.
                is_before_needed = (
                    packet.pts is not None and packet.pts < timestamps[max(self._first_needed_index - 1, 0)]
                )
                self._stream.codec_context.skip_frame = "NONREF" if is_before_needed else "DEFAULT"
            try:
                frames = self._stream.decode(packet)
            except av.InvalidDataError:
                self._has_decode_error = True
                continue
            for frame in frames:
                if timestamps is None:
                    yield next(counter), frame
                elif frame.pts is not None:
                    frame_index = int(timestamps.searchsorted(frame.pts))
                    if (
                        key.frame_index <= frame_index < len(timestamps)
                        and timestamps[frame_index] == frame.pts
                    ):
                        yield frame_index, frame

    def _seek_packets(self, key: Keyframe) -> Iterator[av.Packet]:
        # Seeking is only approximate in some containers, so seek early and scan for the exact packet.
        if self._container is not None and self._index.is_timed and key.pts is not None:
            with suppress(av.FFmpegError):
                self._container.seek(key.pts if key.dts is None else key.dts, stream=self._stream)
                packets = demux_packets(self._container, self._stream)
                for packet in packets:
                    if packet.is_keyframe and packet.pts == key.pts:
                        return chain([packet], packets)
                    if packet.is_keyframe and (packet.pts or 0) > key.pts:
                        break
        self._close_container()
        self._container, self._stream = open_container(self._path)
        codec = self._stream.codec_context
        codec.thread_type = "AUTO"
        codec.thread_count = get_codec_thread_count(codec.width * codec.height)
        return islice(demux_packets(self._container, self._stream), key.packet_index, None)
