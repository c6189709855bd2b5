"""One pass over a video's packets, without decoding, that finds every frame and keyframe."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from threading import Event
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from .source import MAX_FRAMES, CancelledError, MediaError
from .timing import compute_exact_times


class Keyframe(NamedTuple):
    frame_index: int
    """The first frame that is complete when decoding starts here. A lower bound without `timestamps`."""
    packet_index: int
    """In storage order."""
    pts: int | None
    dts: int | None


class _Packet(NamedTuple):
    pts: int | None
    dts: int | None
    is_keyframe: bool
    is_discarded: bool
    """Needed for decoding, but trimmed away by an edit list."""


@dataclass(frozen=True)
class VideoIndex:
    times: np.ndarray
    timestamps: np.ndarray | None
    """Each frame's presentation timestamp; None where frames can only be identified by counting."""
    keyframes: list[Keyframe]
    is_timed: bool
    """Whether the file has usable timestamps. Otherwise `times` follow its nominal rate."""
    is_truncated: bool

    def drop_second_fields(self) -> VideoIndex:
        """For a video that stores each field as a separate packet, as camcorders do."""
        assert self.timestamps is not None
        is_first_field = np.rint(self.times / self.times[1]) % 2 == 0
        frame_indices = np.cumsum(is_first_field) - is_first_field
        keyframes = [
            key._replace(frame_index=int(frame_indices[min(key.frame_index, len(frame_indices) - 1)]))
            for key in self.keyframes
        ]
        return replace(
            self,
            times=self.times[is_first_field],
            timestamps=self.timestamps[is_first_field],
            keyframes=keyframes,
        )

    def drop_leading_frames(self, count: int) -> VideoIndex:
        """Without `timestamps`: remove the `count` undecodable packets that follow the first keyframe."""
        keyframes = [key._replace(frame_index=key.frame_index - count) for key in self.keyframes]
        return replace(self, times=self.times[count:] - self.times[count], keyframes=keyframes)


def has_timestamps(container: InputContainer) -> bool:
    """False for raw streams and concatenated images, whose packets FFmpeg timestamps at an assumed rate."""
    name = container.format.name
    is_raw = container.format.flags & av.format.Flags.no_timestamps.value
    return not (is_raw or name.endswith("_pipe") or name.startswith("image2"))


def index_video(container: InputContainer, stream: av.VideoStream, cancel: Event) -> VideoIndex | None:
    """None if the stream has no frame that can be decoded."""
    packets, is_truncated = _read_packets(container, stream, cancel)
    keyframe_indices = [packet_index for packet_index, packet in enumerate(packets) if packet.is_keyframe]
    if not keyframe_indices:
        return None
    displayed = [packet for packet in packets[keyframe_indices[0] :] if not packet.is_discarded]
    # AVI and ASF store no presentation times, and FFmpeg cannot derive them for these codecs.
    is_pts_guessed = container.format.name in ("avi", "asf") and stream.codec_context.name in ("h264", "hevc")
    timestamps = _sort_unique_timestamps(
        [packet.dts if is_pts_guessed else packet.pts for packet in displayed]
    )
    if timestamps is None or is_pts_guessed:
        first_frames = [packet_index - keyframe_indices[0] for packet_index in keyframe_indices]
    else:
        # In an open GOP, frames shown before the keyframe reference the previous GOP.
        timestamps = timestamps[timestamps >= (packets[keyframe_indices[0]].pts or 0)]
        if is_truncated and packets[-1].dts is not None:
            # Frames are stored out of order, so later ones may lack their neighbours.
            timestamps = timestamps[timestamps <= packets[-1].dts]
        first_frames = np.searchsorted(
            timestamps, [packets[packet_index].pts or 0 for packet_index in keyframe_indices]
        ).tolist()
    if timestamps is None:
        times = np.arange(len(displayed)) / float(stream.guessed_rate or 25)
    elif len(timestamps):
        rates = (stream.guessed_rate, stream.average_rate, stream.base_rate)
        time_base = Fraction(stream.time_base.num, stream.time_base.den) if stream.time_base else Fraction(1)
        times = compute_exact_times(
            timestamps, time_base, [Fraction(rate.num, rate.den) for rate in rates if rate]
        )
    else:
        return None
    keyframes = [
        Keyframe(first_frame, packet_index, packets[packet_index].pts, packets[packet_index].dts)
        for first_frame, packet_index in zip(first_frames, keyframe_indices, strict=True)
    ]
    return VideoIndex(
        times, None if is_pts_guessed else timestamps, keyframes, timestamps is not None, is_truncated
    )


def demux_packets(container: InputContainer, *streams: av.VideoStream) -> Iterator[av.Packet]:
    """The packets that hold data, from the container's current position."""
    for packet in container.demux(*streams):
        if packet.size:
            yield packet
        elif packet.dts is None:
            # PyAV's end marker. Past it, PyAV fails on streams that start in the middle of the file.
            return


def _sort_unique_timestamps(timestamps: list[int | None]) -> np.ndarray | None:
    """The timestamps in ascending order, or None if any is missing or duplicated."""
    if None in timestamps:
        return None
    ordered = np.unique(np.array(timestamps, np.int64))
    return ordered if len(ordered) == len(timestamps) else None


def _read_packets(
    container: InputContainer, stream: av.VideoStream, cancel: Event
) -> tuple[list[_Packet], bool]:
    """The stream's packets, and whether the file is truncated."""
    packets: list[_Packet] = []
    is_truncated = False
    declared_count = stream.frames
    last_packet_by_stream = {}
    try:
        for packet in demux_packets(container):
            if cancel.is_set():
                raise CancelledError("opening the video was cancelled")
            if declared_count > MAX_FRAMES or len(packets) > MAX_FRAMES:
                raise MediaError(f"the video is over the limit of {MAX_FRAMES:,} frames: split it")
            last_packet_by_stream[packet.stream_index] = packet
            if packet.stream_index == stream.index:
                packets.append(_Packet(packet.pts, packet.dts, packet.is_keyframe, packet.is_discard))
    except av.FFmpegError:
        is_truncated = True
    if packets and last_packet_by_stream[stream.index].is_corrupt:
        return packets[:-1], True
    entries = stream.index_entries
    if len(entries) and container.size:
        is_truncated |= entries[-1].pos + entries[-1].size > container.size
    tolerance_s = max(0.25, 8 / float(stream.guessed_rate or 25))
    if container.format.name == "avi" and packets and stream.time_base:
        # The index was at the end. The header counts ticks, including those of dropped frames.
        is_truncated |= (declared_count - (packets[-1].dts or 0)) * float(stream.time_base) > tolerance_s
    if "matroska" in container.format.name and container.duration and packets:
        end_times = (((p.pts or 0) + (p.duration or 0)) * p.time_base for p in last_packet_by_stream.values())
        is_truncated |= float(max(end_times)) + tolerance_s < container.duration / av.time_base
    return packets, is_truncated
