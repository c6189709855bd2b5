"""Transferring the audio streams of a video file to a new container."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
from av.container import OutputContainer

from .video_decoder import get_tags, open_container

_COMMON_CODECS = ("aac", "mp3", "ac3", "eac3", "alac")
_PCM_CODECS = ("pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_s32le", "pcm_f32le")
_COPIED_CODECS = {
    ".mp4": (*_COMMON_CODECS, "opus", "flac"),
    ".mov": (*_COMMON_CODECS, *_PCM_CODECS),
    ".mkv": (*_COMMON_CODECS, *_PCM_CODECS, "opus", "flac", "vorbis", "mp2", "dts"),
}
"""FFmpeg's muxers accept more, such as Vorbis in MP4, which few players read."""
_AAC_LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1"}
"""By channel count. Others are mixed down to stereo."""
_AAC_BIT_RATE_PER_CHANNEL = 96_000
_DEFAULT_SAMPLE_RATE = 48_000


class AudioSource(NamedTuple):
    path: Path
    first_pts: int | None
    """The timestamp of the video's frame 0, in its stream's time base. None for the stream's start time."""
    start_s: float
    end_s: float
    """Both are relative to frame 0."""


class AudioMuxer:
    """Copies each audio stream of `source` that a container with `suffix` can hold, and encodes the rest."""

    def __init__(self, source: AudioSource, output: OutputContainer, suffix: str) -> None:
        self.notes: list[str] = []
        self._output = output
        self._input, video = open_container(source.path)
        first_pts = (video.start_time or 0) if source.first_pts is None else source.first_pts
        self._start_s = first_pts * float(video.time_base or 0) + source.start_s
        self._duration_s = source.end_s - source.start_s
        self._outputs: dict[int, av.AudioStream] = {}
        """By input stream index."""
        self._transcoded_indices: set[int] = set()
        self._last_timestamps: dict[int, int] = {}
        self._position_s = 0.0
        for number, stream in enumerate(self._input.streams.audio, 1):
            if stream.codec_context is None or not stream.codec_context.sample_rate:
                self.notes.append(f"Audio stream {number} is left out, because it cannot be decoded.")
            else:
                self._add_stream(stream, suffix)
        self._packets = self._select_packets()

    def mux_until(self, time_s: float) -> None:
        """Write the audio up to `time_s` of the output."""
        while self._position_s <= time_s and (packet := next(self._packets, None)) is not None:
            assert packet.pts is not None
            self._position_s = packet.pts * float(packet.time_base) - self._start_s
            if packet.stream_index in self._transcoded_indices:
                self._transcode_packet(packet)
            else:
                self._copy_packet(packet)

    def flush(self) -> None:
        self.mux_until(float("inf"))
        for index in self._transcoded_indices:
            self._output.mux(self._outputs[index].encode())

    def close(self) -> None:
        self._input.close()

    def _add_stream(self, stream: av.AudioStream, suffix: str) -> None:
        decoder = stream.codec_context
        if decoder.codec.canonical_name in _COPIED_CODECS[suffix]:
            output = self._output.add_stream_from_template(stream, opaque=True)
        else:
            is_supported_rate = decoder.sample_rate in (av.Codec("aac", "w").audio_rates or ())
            rate = decoder.sample_rate if is_supported_rate else _DEFAULT_SAMPLE_RATE
            layout = _AAC_LAYOUTS.get(decoder.channels, "stereo")
            output = self._output.add_stream("aac", rate, layout=layout)
            output.codec_context.bit_rate = _AAC_BIT_RATE_PER_CHANNEL * output.codec_context.channels
            self._transcoded_indices.add(stream.index)
        if language := get_tags(stream).get("language"):  # type: ignore[arg-type]
            output.metadata["language"] = language
        self._outputs[stream.index] = output

    def _select_packets(self) -> Iterator[av.Packet]:
        """Yield the packets that overlap the range, after one earlier packet that primes the decoder."""
        open_indices = set(self._outputs)
        priming_packets: dict[int, av.Packet] = {}
        if not open_indices:
            return
        # A truncated file's audio ends at the first unreadable packet.
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in self._input.demux([self._input.streams[index] for index in open_indices]):
                index = packet.stream_index
                if not packet.size and packet.dts is None:
                    return
                if packet.pts is None or packet.is_corrupt or index not in open_indices:
                    continue
                time_s = packet.pts * float(packet.time_base) - self._start_s
                if time_s >= self._duration_s:
                    open_indices.remove(index)
                    if not open_indices:
                        return
                elif time_s + (packet.duration or 0) * float(packet.time_base) <= 0:
                    priming_packets[index] = packet
                else:
                    if index in priming_packets:
                        yield priming_packets.pop(index)
                    yield packet

    def _copy_packet(self, packet: av.Packet) -> None:
        index = packet.stream_index
        timestamp = (packet.pts or 0) - round(self._start_s / float(packet.time_base))
        # Muxers reject timestamps that do not ascend, as at a splice in a transport stream.
        if timestamp > self._last_timestamps.get(index, timestamp - 1):
            packet.pts = packet.dts = self._last_timestamps[index] = timestamp
            packet.stream = self._outputs[index]
            self._output.mux(packet)

    def _transcode_packet(self, packet: av.Packet) -> None:
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            return
        for frame in frames:
            assert isinstance(frame, av.AudioFrame)
            if frame.pts is not None:
                frame.pts -= round(self._start_s / float(packet.time_base))
            self._output.mux(self._outputs[packet.stream_index].encode(frame))
