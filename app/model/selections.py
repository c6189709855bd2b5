"""Keyframes whose mask the user selected by clicking."""

from ...trackers import Mask
from . import edits
from .history import History
from .masks import SELECTED_MASK_COLUMN, encode_mask
from .target import Target, TrackerChoice


def add_selected_target(history: History, frame: int, mask: Mask, tracker: TrackerChoice) -> Target:
    target = edits.add_target(history, frame, mask.box, tracker)
    _store_mask(target, frame, mask, is_exported=tracker.has_masks)
    return target


def set_selected_mask(history: History, target: Target, frame: int, mask: Mask) -> None:
    """Make `frame` a keyframe with `mask` and its bounding box."""
    edits.set_box(history, target, frame, mask.box)
    _store_mask(target, frame, mask, is_exported=True)


def _store_mask(target: Target, frame: int, mask: Mask, is_exported: bool) -> None:
    """Unless it `is_exported`, the mask only starts trackers, and the exports gain no mask columns."""
    target.track.set_values(SELECTED_MASK_COLUMN, [frame], [encode_mask(mask)])
    if is_exported:
        target.track.set_mask(frame, mask)
