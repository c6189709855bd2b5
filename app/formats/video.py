"""The video export: a clip's frames with an effect, their timestamps, and its audio."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from ...trackers.progress import ProgressCallback
from ..effects.cutout import CutoutEffect
from ..effects.hiding import HidingEffect
from ..effects.options import Effect, VideoOptions
from ..effects.paths import Coverage, TargetPath, format_frame_ranges
from ..media import CancelledError, Clip, MediaError, VideoWriter, read_ahead
from ..media.planar import PlanarImage
from .files import FormatError, write_atomically
from .measurement import PROGRESS_DESCRIPTION, Measurement
from .overlay import OverlayEffect

_MISSING_FRAME_TEXTS = {
    Effect.BLUR: "may not be hidden",
    Effect.PIXELATE: "may not be hidden",
    Effect.CUTOUT: "is missing from the cutout",
    Effect.FOLLOW: "may be outside the crop",
    Effect.STABILISE: "is not stabilised",
}


class FrameEffect(Protocol):
    def apply(self, image: PlanarImage, frame: int) -> PlanarImage:
        """Return the output image of `frame`. `image` may be modified."""


class VideoPlan:
    """What an export and its preview render. Raises FormatError if `options` select nothing."""

    def __init__(self, measurement: Measurement, options: VideoOptions) -> None:
        if measurement.clip is None:
            raise FormatError("a video export needs a recording or a video file, not a live source")
        self.clip: Clip = measurement.clip
        self.frames = _select_frames(self.clip, options.frames)
        measurement = _select_targets(measurement, options.target_indices)
        paths = [
            TargetPath(trajectory.track, self.clip.times, options.max_gap_s)
            for trajectory in measurement.trajectories
        ]
        if not any(len(path.frames) for path in paths) and options.effect is not Effect.OVERLAY:
            raise FormatError(f"the effect {options.effect} needs a selected target that has a box")
        self.effect = self._create_effect(measurement, paths, options)
        self.notes: list[str] = []
        """A sentence for each target that the effect does not cover on some frames."""
        for name, path in zip(measurement.names, paths, strict=True):
            missing = np.flatnonzero(path.coverage[self.frames.start : self.frames.stop] == Coverage.MISSING)
            if len(missing) and (text := _MISSING_FRAME_TEXTS.get(options.effect)):
                self.notes.append(
                    f"Target {name!r} {text} on {len(missing):,} frame{'s' * (len(missing) != 1)}, where it "
                    f"is lost or not tracked: {format_frame_ranges(missing + self.frames.start)}."
                )

    def _create_effect(
        self, measurement: Measurement, paths: Sequence[TargetPath], options: VideoOptions
    ) -> FrameEffect:
        if options.effect is Effect.OVERLAY:
            return OverlayEffect(measurement, paths, options.trail_frames)
        if options.effect is Effect.CUTOUT:
            return CutoutEffect(paths, options)
        if options.effect in (Effect.BLUR, Effect.PIXELATE):
            return HidingEffect(paths, options)

        from ..effects.framing import interpolate_columns, plan_follow, plan_stabilisation

        size = self.clip.width, self.clip.height
        if options.effect is Effect.FOLLOW:
            return plan_follow([path for path in paths if len(path.frames)], self.frames, size, options)
        times = self.clip.times
        points = [
            interpolate_columns(
                times[self.frames.start : self.frames.stop],
                times[path.frames],
                trajectory.create_point_locator().locate_points(path.frames),
            )
            for trajectory, path in zip(measurement.trajectories, paths, strict=True)
            if len(path.frames)
        ]
        return plan_stabilisation(np.mean(points, axis=0), self.frames, size, options)


def write_video(
    plan: VideoPlan, path: Path, progress: ProgressCallback, report_note: Callable[[str], object]
) -> None:
    from ..media.planar_reader import PlanarReader

    clip, frames = plan.clip, plan.frames
    intervals = np.diff(clip.times)
    durations = np.append(intervals, intervals[-1] if len(intervals) else 1 / clip.fps)
    with write_atomically(path) as temporary_path, closing(PlanarReader(clip)) as reader:
        try:
            with (
                VideoWriter(temporary_path, clip.fps) as writer,
                read_ahead(map(reader.read_image, frames)) as images,
            ):
                audio_source = reader.get_audio_source(frames)
                audio_notes = writer.add_audio(audio_source) if audio_source else []
                for frame, image in zip(frames, images, strict=True):
                    progress(PROGRESS_DESCRIPTION, (frame - frames.start) / len(frames))
                    output = plan.effect.apply(image, frame)
                    writer.add_image(output, float(clip.times[frame]), float(durations[frame]))
        except CancelledError:
            raise
        except MediaError as error:
            raise FormatError(str(error).replace(str(temporary_path), str(path))) from None
    for note in (*plan.notes, *audio_notes):
        report_note(note)


def _select_frames(clip: Clip, requested: range | None) -> range:
    if requested is None:
        return range(len(clip))
    if frames := range(requested.start, min(requested.stop, len(clip))):
        return frames
    raise FormatError(
        f"the range from frame {requested.start} to {requested.stop - 1} contains none of the frames "
        f"0 to {len(clip) - 1} of {clip.name}"
    )


def _select_targets(measurement: Measurement, indices: Sequence[int] | None) -> Measurement:
    trajectories = measurement.trajectories
    if indices is None:
        return measurement
    if not all(0 <= index < len(trajectories) for index in indices):
        raise FormatError(f"target_indices must be from 0 to {len(trajectories) - 1}, got {indices}")
    measures = [
        replace(measure, targets=tuple(map(indices.index, measure.targets)))
        for measure in measurement.measures
        if set(measure.targets) <= set(indices)
    ]
    return replace(measurement, trajectories=[trajectories[index] for index in indices], measures=measures)
