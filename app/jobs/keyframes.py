"""The spans that a job tracks around and between its keyframes."""

from itertools import pairwise

import numpy as np

from ...trackers import Result, State
from ...trackers.geometry import validate_box
from ..media import Clip
from ..model.coincidence import mark_coinciding
from ..model.corrections import Span, create_span
from ..model.track import ROW, RowSource, Track
from .job import Job


def store_keyframes(job: Job, clip: Clip, tracks: list[Track]) -> None:
    """Raise ValueError for a keyframe that is not in `clip`."""
    for name, keyframes, track in zip(job.names, job.keyframes, tracks, strict=True):
        for frame, box in keyframes:
            try:
                if frame >= len(clip):
                    raise ValueError(f"the frames of {clip.name} are 0 to {len(clip) - 1}")
                validate_box(box, clip.width, clip.height)
            except ValueError as error:
                raise ValueError(f"the keyframe of {name!r} on frame {frame}: {error}") from None
            track.set_result(frame, Result(box, 1.0, State.TRACKED), RowSource.KEYFRAME)


def plan_keyframe_spans(job: Job, frames: range, grid_origin: int, tracks: list[Track]) -> list[Span]:
    """Return the spans that cover `frames`. A span extends beyond them to reach a keyframe."""
    step = frames.step

    def select_frames(start: int, stop: int) -> range:
        """Return the frames at multiples of `step` from `grid_origin` that lie strictly between the two."""
        return range(start + 1 + (grid_origin - start - 1) % step, stop, step)

    spans = []
    for target_id, track in enumerate(tracks):
        keyframes = track.keyframes.tolist()
        candidates = [
            (keyframes[0], select_frames(frames.start - 1, keyframes[0])[::-1], None),
            *(
                (first, select_frames(first, last), last)
                for first, last in pairwise(keyframes)
                if last >= frames.start and first < frames.stop
            ),
            (keyframes[-1], select_frames(keyframes[-1], frames.stop), None),
        ]
        spans += [
            create_span(target_id, job.tracker, track, anchor, span_frames, end)
            for anchor, span_frames, end in candidates
            # A span without frames still gives its keyframes their masks.
            if span_frames or job.tracker.has_masks
        ]
    return spans


def finalise_tracks(tracks: list[Track], frames: range) -> int:
    """Clear the rows outside `frames`, and mark coinciding ones. Return the number of frames with a row."""
    has_row = np.zeros(len(tracks[0]), bool)
    for track in tracks:
        track.set_rows(np.r_[: frames.start, frames.stop : len(track)], np.zeros((), ROW))
        has_row |= track.filled
    for frame in np.flatnonzero(has_row).tolist():
        mark_coinciding(tracks, frame)
    return int(has_row.sum())
