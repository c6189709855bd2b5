"""Checking a job before its source is opened."""

from ..formats import FORMATS
from ..formats.datasets.export import DATASET_FORMATS
from ..formats.exports import PROJECT_FORMAT
from ..media import is_live
from ..model.document import MAX_TARGETS
from .job import Job
from .measuring import create_calibration, resolve_measures
from .output import check_output
from .report import check_report_output

MAX_BOX_COUNT = 1000


def validate_job(job: Job) -> None:
    """Raise now for a job that would otherwise fail only after tracking."""
    if job.target_count > MAX_BOX_COUNT:
        noun = "targets" if job.keyframes else "boxes"
        raise ValueError(f"{job.target_count} {noun} are over the limit of {MAX_BOX_COUNT}")
    if job.format == PROJECT_FORMAT and job.target_count > MAX_TARGETS:
        raise ValueError(f"a project holds at most {MAX_TARGETS} targets, not {job.target_count}")
    if dataset_format := DATASET_FORMATS.get(job.format):
        dataset_format.check_targets(job.target_count, job.tracker.has_masks)
    if job.keyframes and job.send_address:
        raise ValueError("--send needs --box: the rows between keyframes are final only after a second pass")
    if job.keyframes and is_live(job.source):
        raise ValueError("keyframes need a video file or an image directory: record the live source first")
    if job.keyframes and job.is_backward:
        raise ValueError(f"with keyframes, the end {job.end} must not be before the start {job.start}")
    if len(job.names) > job.target_count:
        raise ValueError(f"there are more names than boxes: {len(job.names)} and {len(job.boxes)}")
    if job.camera_motion and is_live(job.source):
        raise ValueError(
            "camera motion needs a video file or an image directory: record the live source first"
        )
    resolve_measures(job)
    create_calibration(job, image_height=0)
    check_output(job)
    check_report_output(job)
    if not is_live(job.source):
        if job.recording:
            raise ValueError("only a camera or a stream can be recorded")
    elif job.start or job.step != 1 or job.capture_fps or FORMATS[job.format].needs_clip:
        raise ValueError(
            "a live source has no start frame, step, capture rate, video or training set: record it first"
        )
