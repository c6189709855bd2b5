"""Writing H.264 video in which every frame keeps its timestamp."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from .padding import format_size_tag, get_padded_size
from .planar import BT709, PIXEL_FORMAT, PlanarImage, convert_to_frame
from .source import Frame, MediaError

if TYPE_CHECKING:
    from .audio import AudioMuxer, AudioSource

TIME_BASE = Fraction(1, 600_000)
"""Divides the frame duration of all common rates, including 29.97."""
MAX_MP4_FRAME_DURATION = 2**31 - 1
"""In units of TIME_BASE. After a longer frame, FFmpeg would write wrong timestamps."""
MAX_PENDING_FRAMES = 30
"""`add` blocks while this many frames are queued for the encoder."""
OVERLAY_COMMENT = "dcftrack overlay export"
RECORDING_COMMENT = "dcftrack recording"


def is_overlay_export(path: Path) -> bool:
    """Whether the container's comment tag is OVERLAY_COMMENT. False if `path` cannot be read."""
    from .video_decoder import get_tags, open_container

    try:
        container, _ = open_container(path)
    except MediaError:
        return False
    with container:
        return get_tags(container).get("comment") == OVERLAY_COMMENT


class VideoWriter:
    """Encodes on its own thread. The suffix selects the container."""

    SUFFIXES = (".mp4", ".mov", ".mkv")
    COMMENT = OVERLAY_COMMENT
    """The container's comment tag, which identifies the type of file."""

    def __init__(
        self, path: Path, fps: float = 30, *, quality: int = 20, preset: str = "veryfast", live: bool = False
    ) -> None:
        """`quality` is x264's CRF. A `live` file is flushed every second, so it survives a crash."""
        import av
        from av.video.reformatter import VideoReformatter

        self.path = Path(path)
        self._error_message: str | None = None
        self.check_suffix(self.path)
        self._is_mp4 = self.path.suffix.lower() != ".mkv"
        codec_options = {"crf": str(quality), "preset": preset}
        muxer_options = {}
        if live:
            codec_options |= {"tune": "zerolatency", "g": "30"}
            muxer_options["flush_packets"] = "1"
            if self._is_mp4:
                muxer_options["movflags"] = "frag_keyframe+empty_moov"
        with self._translate_write_errors():
            # FFmpeg would not report an unwritable path until the first frame has been encoded.
            self.path.open("wb").close()
            self._container = av.open(f"file:{self.path}", "w", container_options=muxer_options)
        self._container.metadata["comment"] = self.COMMENT
        self._stream = self._container.add_stream(
            "libx264", Fraction(fps).limit_denominator(1001), codec_options
        )
        self._codec = self._stream.codec_context
        self._stream.time_base = self._codec.time_base = TIME_BASE
        self._codec.thread_type = "AUTO"
        self._codec.pix_fmt = PIXEL_FORMAT
        self._audio: AudioMuxer | None = None
        self._flushes_audio = True
        self._reformatter = VideoReformatter()
        self._executor = ThreadPoolExecutor(1, "encoder")
        self._pending: deque[Future[None]] = deque()
        self._frame_count = 0
        self._first_time = 0.0
        self._last_timestamp = -1

    @classmethod
    def check_suffix(cls, path: Path) -> None:
        if path.suffix.lower() not in cls.SUFFIXES:
            raise MediaError(f"cannot write {path}: a video's name must end in {', '.join(cls.SUFFIXES)}")

    def add_audio(self, source: AudioSource) -> list[str]:
        """Call before the first frame. Returns a sentence for each audio stream that is left out."""
        from .audio import AudioMuxer

        with self._translate_write_errors():
            self._audio = AudioMuxer(source, self._container, self.path.suffix.lower())
        return self._audio.notes

    def add(self, frame: Frame) -> int:
        """Queue a frame, which must not change afterwards. Returns its index in the file."""
        return self.add_image(frame.image, frame.time)

    def add_image(self, image: np.ndarray | PlanarImage, time_s: float, duration_s: float = 0) -> int:
        """As `add`. The first image sets the size and the colour tags. A `duration_s` of 0 is unknown."""
        while self._pending and (self._pending[0].done() or len(self._pending) >= MAX_PENDING_FRAMES):
            self._pending.popleft().result()
        if self._frame_count == 0:
            self._first_time = time_s
            width, height = image.size if isinstance(image, PlanarImage) else image.shape[1::-1]
            (image.tags if isinstance(image, PlanarImage) else BT709).apply_to(self._codec)
            self._codec.width, self._codec.height = get_padded_size(width, height)
            if (self._codec.width, self._codec.height) != (width, height):
                self._stream.metadata.update(format_size_tag(width, height))
        timestamp = max(round((time_s - self._first_time) / TIME_BASE), self._last_timestamp + 1)
        if timestamp - self._last_timestamp > MAX_MP4_FRAME_DURATION and self._is_mp4:
            raise MediaError(f"{self.path} cannot hold a pause of over 59 minutes, as an .mkv file can")
        self._last_timestamp = timestamp
        duration = round(duration_s / TIME_BASE)
        self._pending.append(self._executor.submit(self._encode_frame, image, timestamp, duration))
        self._frame_count += 1
        return self._frame_count - 1

    def close(self) -> None:
        self._executor.shutdown()
        pending, self._pending = self._pending, deque()
        with self._translate_write_errors(), self._container, ExitStack() as stack:
            if self._audio:
                stack.callback(self._audio.close)
            for future in pending:
                future.result()
            if pending and not self._error_message:
                self._container.mux(self._stream.encode())
                if self._audio and self._flushes_audio:
                    self._audio.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        # The remaining audio of a cancelled export could be hours long.
        self._flushes_audio = error_type is None
        self.close()

    def _encode_frame(self, image: np.ndarray | PlanarImage, timestamp: int, duration: int) -> None:
        # FFmpeg crashes if it is given another frame after a failed write.
        if self._error_message:
            raise MediaError(self._error_message)
        if isinstance(image, PlanarImage):
            frame = image.to_frame()
        else:
            frame = convert_to_frame(image, reformatter=self._reformatter)
        frame.duration = duration
        frame.pts = timestamp
        frame.time_base = TIME_BASE
        with self._translate_write_errors():
            self._container.mux(self._stream.encode(frame))
            if self._audio:
                self._audio.mux_until(float(timestamp * TIME_BASE))

    @contextmanager
    def _translate_write_errors(self) -> Iterator[None]:
        import av

        try:
            yield
        except (OSError, av.FFmpegError) as error:
            self._error_message = self._error_message or f"cannot write {self.path}: {error.strerror}"
            raise MediaError(self._error_message) from None


class Recorder(VideoWriter):
    """Records a live source with its capture times, at a preset that leaves the CPU to the tracker."""

    COMMENT = RECORDING_COMMENT

    def __init__(self, path: Path) -> None:
        super().__init__(path, quality=17, preset="ultrafast", live=True)
