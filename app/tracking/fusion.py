"""Fuses the forward and the backward track of a span between two keyframes.

Each direction starts on one keyframe and arrives on the other, which measures its error. That error is
removed in proportion to the distance from its start, and the two are averaged with weights that are the
inverse of their expected errors. Boxes are averaged as centres and logarithms of sizes.
"""

from dataclasses import dataclass

import numpy as np

from ...trackers import Box
from ..analysis.overlap import compute_iou
from ..model.coincidence import MAX_CONFIDENCE
from ..model.headings import is_along_long_axis
from ..model.track import NO_HEADING, RowState, Track, has_heading

FORWARD = 1
"""The `run` of a row from the first of a span's runs."""
MIN_GAP_IOU = 0.1
"""Between a run that has crossed a gap and the box before the loss."""


@dataclass(frozen=True, kw_only=True)
class FusionConfig:
    """The weights are those of terms in the logarithm of a direction's expected error."""

    arrival_weight: float = 1.0
    """Of the IoU with which it arrives."""
    confidence_weight: float = 1.0
    deviation_weight: float = 1.5
    """Of log(1 + its distance from the straight line between the keyframes, in sizes of the target)."""
    area_weight: float = 0.3
    """Of the logarithm of its area. A tracker more often shrinks to a part than grows beyond the target."""
    anchor_frame_count: float = 4.0
    """This over the frames since its keyframe is subtracted, so that the rows join that keyframe."""
    selectivity: float = 4.0
    """Boxes that do not overlap are on two objects, so their weights are sharpened by this factor."""
    correction_gain: float = 0.85
    """Times the IoU at arrival, the fraction of the error that is removed."""
    min_agreement: float = 0.5
    """The IoU between the directions below which a row is uncertain."""
    min_mask_iou: float = 0.5
    """A row keeps its direction's mask if it overlaps that direction's box by this IoU."""


DEFAULT_CONFIG = FusionConfig()


def fuse_directions(forward: Track, backward: Track, config: FusionConfig = DEFAULT_CONFIG) -> Track:
    """Return the rows in forward order, as `SpanRows.track` has them.

    Each argument has its tracker's results in the order of tracking, from one keyframe to the other.
    """
    rows = np.stack([forward.rows, backward.rows[::-1]])
    is_visible = np.stack([forward.visible, backward.visible[::-1]])
    boxes, backward_weights = _fuse_boxes(rows, is_visible, config)
    # A row takes its state and its mask from the direction with the larger weight.
    directions = (backward_weights > 0.5).astype(int)
    indices = np.arange(len(forward))
    fused = Track(len(forward))
    fused.rows[:] = rows[directions, indices]
    has_mask = compute_iou(fused.boxes, boxes) >= config.min_mask_iou
    fused.boxes[1:-1] = boxes[1:-1]
    fused.rows["run"] = FORWARD + directions
    _fuse_states(fused, rows, is_visible, config)
    _fuse_headings(fused, rows, is_along_long_axis(forward, 0) and is_along_long_axis(backward, 0), config)
    for direction, track in enumerate((forward, backward)):
        order = slice(None, None, -1 if direction else 1)
        for name, column in track.columns.items():
            value_indices, values = column.to_arrays()
            value_indices, values = indices[order][value_indices][order], values[order]
            is_kept = (has_mask & (directions == direction))[value_indices]
            if is_kept.any():
                fused.set_values(name, value_indices[is_kept], values[is_kept])
    return fused


def _fuse_boxes(
    rows: np.ndarray, is_visible: np.ndarray, config: FusionConfig
) -> tuple[np.ndarray, np.ndarray]:
    """`rows` is (2, frames). Return the (frames, 4) boxes, and the backward direction's weights."""
    boxes = rows["box"]
    vectors = np.concatenate([boxes[..., :2] + boxes[..., 2:] / 2, np.log(boxes[..., 2:])], axis=-1)
    overlaps = compute_iou(*boxes)
    fractions = np.linspace((0, 1), (1, 0), len(overlaps), axis=1)
    arrival_ious = overlaps[[-1, 0], None]
    arrival_errors = np.stack([vectors[1, -1] - vectors[0, -1], vectors[0, 0] - vectors[1, 0]])
    vectors += (config.correction_gain * arrival_ious * fractions)[..., None] * arrival_errors[:, None]

    log_ratios = _compare_errors(vectors, rows["confidence"], arrival_ious, config)
    log_ratios *= 1 + config.selectivity * (1 - overlaps) ** 2
    closeness = config.anchor_frame_count / (fractions * (len(overlaps) - 1)).clip(min=1e-9)
    weights = 0.5 + 0.5 * np.tanh((log_ratios + closeness[1] - closeness[0]) / 2)
    weights = np.where(is_visible[0] == is_visible[1], weights, is_visible[1])
    weights[[0, -1]] = 0, 1
    centres, log_sizes = np.hsplit(vectors[0] + weights[:, None] * (vectors[1] - vectors[0]), 2)
    sizes = np.exp(log_sizes)
    return np.hstack([centres - sizes / 2, sizes]), weights


def _compare_errors(
    vectors: np.ndarray, confidences: np.ndarray, arrival_ious: np.ndarray, config: FusionConfig
) -> np.ndarray:
    """Return the logarithm of the forward direction's expected error over the backward one's, by frame."""
    line = np.linspace(vectors[0, 0], vectors[1, -1], vectors.shape[1])
    deviations = np.linalg.norm((vectors[..., :2] - line[:, :2]) / np.exp(line[:, 2:]), axis=-1)
    forward, backward = (
        config.deviation_weight * np.log1p(deviations)
        - config.arrival_weight * arrival_ious
        - config.confidence_weight * confidences
    )
    log_area_ratios = (vectors[0, :, 2:] - vectors[1, :, 2:]).sum(axis=1).clip(-1, 1)
    return forward - backward - config.area_weight * log_area_ratios


def _fuse_states(fused: Track, rows: np.ndarray, is_visible: np.ndarray, config: FusionConfig) -> None:
    """Lower the state where the directions disagree, or only one that arrives elsewhere sees the target."""
    is_apart = compute_iou(*rows["box"]) < config.min_agreement
    has_failed = (is_apart[[-1, 0]] & is_visible[[0, 1], [-1, 0]])[:, None]
    disagrees = np.where(is_visible.all(axis=0), is_apart, (is_visible & has_failed).any(axis=0))
    # Next to its own keyframe a direction is reliable, and the other is at its worst.
    indices = np.arange(len(fused))
    disagrees &= np.where(fused.rows["run"] == FORWARD, indices, indices[::-1]) >= config.anchor_frame_count
    fused.status[disagrees] = RowState.UNCERTAIN
    fused.confidence[disagrees] = fused.confidence[disagrees].clip(max=MAX_CONFIDENCE)


def _fuse_headings(fused: Track, rows: np.ndarray, is_axial: bool, config: FusionConfig) -> None:
    """Cross-fade the headings. With `is_axial`, both are absolute but for half turns.

    If the directions never see the target together, each keeps its own reference.
    """
    is_measured = has_heading(fused.rows)
    fused.rows["heading_reference"] = np.where(is_measured, fused.rows["run"], NO_HEADING)
    is_shared = has_heading(rows).all(axis=0) & (compute_iou(*rows["box"]) >= config.min_agreement)
    if not is_shared.any():
        return
    forward_headings, backward_headings = rows["heading"]
    differences = forward_headings - backward_headings
    offset = np.median(differences[is_shared])
    if is_axial:
        offset = 180 * round(offset / 180)
    # Where only one direction is usable, the nearest differences stand in for the other.
    indices = np.arange(len(fused))
    residuals = np.interp(indices, indices[is_shared], differences[is_shared] - offset)
    is_forward = fused.rows["run"] == FORWARD
    headings = np.where(is_forward, forward_headings, backward_headings + offset + residuals)
    headings -= np.linspace(0, 1, len(fused)) * residuals
    fused.rows["heading"][1:-1] = headings[1:-1]
    fused.rows["heading_reference"][1:-1] = np.where(is_measured, FORWARD, NO_HEADING)[1:-1]


def trim_gap_rows(track: Track, box_before_gap: Box | None) -> Track:
    """Return the results of a run back from a re-detection, as far as it is sure of the target.

    The run ends with its first lost result, or else on the frame of `box_before_gap`.
    """
    row_count = int(np.flatnonzero(track.status == RowState.TRACKED)[-1]) + 1
    # An object that was visible elsewhere before the loss is not the target.
    if box_before_gap and track.visible[-1] and track.get_box(-1).compute_iou(box_before_gap) < MIN_GAP_IOU:
        row_count = 1
    trimmed = Track(row_count)
    trimmed.rows[:] = track.rows[: len(trimmed)]
    trimmed.rows["run"] = FORWARD
    trimmed.columns = track.columns
    trimmed.remove_values(np.arange(len(trimmed), len(track)), track.columns)
    return trimmed
