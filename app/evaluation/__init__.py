"""Annotated clips, and the evaluation of trackers on them."""

from .clips import AnnotatedClip, find_clips
from .metrics import Score, compute_centre_errors, compute_iou, compute_score
from .task import EvaluationResult, EvaluationTask, run_evaluation_task

__all__ = [
    "AnnotatedClip",
    "EvaluationResult",
    "EvaluationTask",
    "Score",
    "compute_centre_errors",
    "compute_iou",
    "compute_score",
    "find_clips",
    "run_evaluation_task",
]
