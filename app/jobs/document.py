"""The document that a job fills with rows, and that every output is made from."""

from ..formats.exports import PROJECT_FORMAT
from ..media import Clip, LiveSource
from ..model.document import Document, ProjectSettings, VideoMetadata
from ..model.target import COLOURS, Target
from ..model.track import Track
from ..naming import make_unique_name
from .job import Job
from .measuring import create_calibration, resolve_measures


def create_document(job: Job, source: Clip | LiveSource) -> Document:
    """A target's id is its index. The document of a live source starts without frames."""
    document = Document(_get_video_metadata(job, source), source.times if isinstance(source, Clip) else None)
    first, last = job.frame_bounds
    if last is not None and last >= document.frame_count - 1:
        last = None
    targets: list[Target] = []
    for index, (name, label) in enumerate(zip(job.target_names, job.target_labels, strict=True)):
        colour = COLOURS[index % len(COLOURS)]
        unique_name = make_unique_name(name, (target.name for target in targets))
        track = Track(document.frame_count)
        targets.append(
            Target(index, unique_name, colour, job.tracker, first=first, last=last, track=track, label=label)
        )
    document.last_sequence_number = len(targets)
    document.settings = ProjectSettings(
        targets=tuple(targets),
        frame_step=job.step,
        calibration=create_calibration(job, source.height),
        capture_fps=job.capture_fps,
        smoothing=job.smoothing,
        measures=tuple(resolve_measures(job)),
        zones=job.zones,
        immobility_threshold=job.immobility_threshold,
    )
    return document


def _get_video_metadata(job: Job, source: Clip | LiveSource) -> VideoMetadata:
    size = source.width, source.height
    if job.format != PROJECT_FORMAT:
        return VideoMetadata(source.name, *size)
    if isinstance(source, Clip):
        return VideoMetadata(source.name, *size, source.location, source.compute_fingerprint())
    if job.recording:
        return VideoMetadata(job.recording.name, *size, str(job.recording.absolute()))
    return VideoMetadata(source.name, *size)
