"""The frames that a job tracks: a range of a clip, or the frames of a live source as they arrive."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import chain, islice

from ..analysis.calibration import compute_capture_times
from ..formats import lock_exclusively
from ..formats.exports import PROJECT_FORMAT
from ..media import Clip, Frame, LiveSource, MediaError, Recorder, read_ahead
from ..media.source import MAX_FRAMES
from ..model.document import Document
from ..model.plan import get_frame_grid
from ..tracking.live_frames import LiveFrameReader
from .job import Job, JobListener, JobStatus


class FrameStream(ABC):
    frame_count: int | None = None
    """None if it is unknown."""
    clip: Clip | None = None
    update_indices = range(1, MAX_FRAMES)
    """The frames after the job's start frame."""
    status_on_interrupt: JobStatus

    @abstractmethod
    def open_frames(self) -> AbstractContextManager[Iterator[Frame]]: ...

    @abstractmethod
    def get_time(self, index: int) -> float:
        """Return the real time of a frame that has been read, in seconds."""

    def get_final_status(self) -> tuple[JobStatus, str]:
        """Return the status and the message of a job that has consumed every frame."""
        return JobStatus.DONE, ""


class ClipFrameStream(FrameStream):
    clip: Clip
    status_on_interrupt = JobStatus.INTERRUPTED

    def __init__(self, job: Job, clip: Clip) -> None:
        self._job = job
        self.clip = clip
        last_index = len(clip) - 1
        if job.start > last_index:
            raise MediaError(f"{clip.name} has no frame {job.start}: its frames are 0 to {last_index}")
        end = last_index if job.end is None else min(job.end, last_index)
        direction = 1 if end >= job.start else -1
        self.indices = range(job.start, end + direction, job.step * direction)
        self.grid_origin = 0 if job.format == PROJECT_FORMAT else job.start
        """The frame from which the step counts. The window counts from 0."""
        self.update_indices = (
            self.indices[1:]
            if self.grid_origin
            else get_frame_grid(job.start, self.indices.stop, self.indices.step)
        )
        self.frame_count = 1 + len(self.update_indices)
        self._times = compute_capture_times(clip.times, job.capture_fps)

    def open_frames(self) -> AbstractContextManager[Iterator[Frame]]:
        return read_ahead(map(self.clip.read, chain([self._job.start], self.update_indices)))

    def get_time(self, index: int) -> float:
        return self._times[index]

    def get_final_status(self) -> tuple[JobStatus, str]:
        end = self._job.end
        last_index = len(self.clip) - 1
        if end is not None and end <= last_index:
            return JobStatus.DONE, ""
        if self.clip.truncation_message:
            return JobStatus.PARTIAL, self.clip.truncation_message
        return JobStatus.DONE, "" if end is None else f"The video ends at frame {last_index}."


class LiveFrameStream(FrameStream):
    status_on_interrupt = JobStatus.DONE  # Ctrl-C is the normal way to end a live job.

    def __init__(self, job: Job, source: LiveSource, listener: JobListener, document: Document) -> None:
        """Each frame that is read is added to `document`."""
        self._job = job
        self._source = source
        self._listener = listener
        self._document = document

    @contextmanager
    def open_frames(self) -> Iterator[Iterator[Frame]]:
        with ExitStack() as stack:
            recorder = None
            if path := self._job.recording:
                message = f"the recording needs a file of its own, and {path} is taken"
                stack.enter_context(lock_exclusively(path.with_name(f".{path.name}.lock"), message))
                if path.exists() or path.resolve() == self._job.output.resolve():
                    raise ValueError(message)
                # If tracking fails on the first frame, the file would only block the next attempt.
                stack.push(
                    lambda error, *_: path.unlink(True) if error and self._document.frame_count < 2 else None
                )
                recorder = stack.enter_context(Recorder(path))
            yield self._read_frames(LiveFrameReader(self._source, recorder))

    def get_time(self, index: int) -> float:
        return self._document.times[index]

    def _read_frames(self, reader: LiveFrameReader) -> Iterator[Frame]:
        max_count = None if self._job.end is None else self._job.end + 1
        for frame in islice(reader.read_frames(self._report_stall), max_count):
            self._document.add_frame(frame.time)
            yield frame

    def _report_stall(self) -> None:
        self._listener.report_preparation("Waiting for frames. Ctrl-C stops, and keeps the rows.", None)
