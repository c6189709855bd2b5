"""The user's changes to a document. Each is one undo step; an invalid one raises ValueError."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ...trackers import Box, Result, State
from ...trackers.geometry import validate_box
from ..analysis.calibration import Point
from ..naming import make_unique_name
from .document import MAX_TARGETS
from .history import History
from .masks import MASK_COLUMNS
from .points import get_box_fractions, transfer_point
from .target import COLOURS, Target, TrackerChoice
from .track import NO_HEADING, ROW, RowSource, RowState, Track, has_box, has_heading

_EMPTY_ROW = np.zeros((), ROW)
_ABSENT_ROW = np.array(((0, 0, 0, 0), 0, RowState.LOST, RowSource.ABSENT, 0, 0, NO_HEADING), ROW)
_INTERPOLATED_ROW = np.array(
    ((0, 0, 0, 0), 1, RowState.TRACKED, RowSource.INTERPOLATED, 0, 0, NO_HEADING), ROW
)


def add_target(history: History, frame: int, box: Box, tracker: TrackerChoice, name: str = "") -> Target:
    _check_box(history, box)
    check_target_count(history, 1)
    history.begin("Add Target")
    target = create_target(history, name, tracker)
    put_keyframe(history, target, frame, box)
    return target


def compare_trackers(history: History, target: Target, names: Iterable[str]) -> list[Target]:
    """Add a copy of `target` for each tracker in `names`, with only the user's rows."""
    names = list(names)
    check_target_count(history, len(names))
    history.begin("Compare Trackers")
    copies = []
    for name in names:
        copy = create_target(history, name, TrackerChoice(name))
        copies.append(
            replace_target(
                history,
                copy,
                first=target.first,
                last=target.last,
                point=target.point,
                point_frame=target.point_frame,
                label=target.label,
            )
        )
        history.edit_rows(copy.track, 0, len(target.track))[:] = target.track.rows
        copy.track.columns = target.track.columns
        copy.track.set_rows(np.flatnonzero(~target.track.by_user), _EMPTY_ROW)
        copy.track.remove_values(copy.track.keyframes, MASK_COLUMNS)
        copy.track.rows["heading_reference"] = NO_HEADING
    return copies


def remove_target(history: History, target: Target) -> None:
    history.begin(f"Delete {target.name}")
    settings = history.document.settings
    targets = tuple(other for other in settings.targets if other.id != target.id)
    measures = tuple(measure for measure in settings.measures if target.id not in measure.targets)
    history.set_settings(replace(settings, targets=targets, measures=measures))


def rename_target(history: History, target: Target, name: str) -> None:
    name = " ".join(name.split())
    if not name:
        raise ValueError("a target needs a name")
    if name == target.name:
        return
    if any(other.name == name for other in history.document.targets):
        raise ValueError(f"another target is already called {name}")
    change_target(history, target, "Rename Target", name=name)


def set_label(history: History, target: Target, label: str) -> None:
    """Set the object class. An empty `label` stands for the target's name."""
    label = " ".join(label.split())
    if label != target.label:
        history.begin("Set Class")
        replace_target(history, target, label=label)


def choose_tracker(history: History, target: Target, tracker: TrackerChoice) -> None:
    if tracker != target.tracker:
        change_target(
            history,
            target,
            "Change Tracker",
            tracker=tracker,
            tracker_sequence_number=history.document.next_sequence_number(),
        )
        # Tracking again replaces only the masks of the keyframes from which a run starts.
        keyframes = target.track.keyframes
        if target.track.has_masks and not tracker.has_masks and len(keyframes):
            history.edit_rows(target.track, int(keyframes[0]), int(keyframes[-1]) + 1)
            target.track.remove_values(keyframes, MASK_COLUMNS)


def set_measured_point(history: History, target: Target, frame: int, position: Point) -> None:
    """Measure the point of `target` that is at `position`, in pixels, on `frame`."""
    if not has_box(target.track.rows[frame]):
        raise ValueError("the measured point is relative to the box: go to a frame where the target has one")
    point = get_box_fractions(target.track, frame, position)
    change_target(history, target, "Move Measured Point", point=point, point_frame=frame)


def change_target(history: History, target: Target, label: str, **fields: Any) -> None:
    history.begin(label)
    replace_target(history, target, **fields)


def change_settings(history: History, label: str, **fields: Any) -> None:
    """Consecutive changes with the same `label`, as from a spin box, are one step."""
    settings = replace(history.document.settings, **fields)
    if settings != history.document.settings:
        history.begin(label, merge=True)
        history.set_settings(settings)


def set_box(history: History, target: Target, frame: int, box: Box, *, nudge: bool = False) -> None:
    """Make `frame` a keyframe. Consecutive nudges on one frame are one step."""
    _check_box(history, box)
    history.begin(f"Nudge {target.name} on Frame {frame}" if nudge else "Place Box", merge=nudge)
    if frame < target.first:
        replace_target(history, target, first=frame)
    elif target.last is not None and frame > target.last:
        replace_target(history, target, last=frame)
    put_keyframe(history, target, frame, box)


def set_range(history: History, target: Target, first: int, last: int | None) -> None:
    """Limit `target` to the frames from `first` to `last`, and clear its other rows."""
    if last is not None and last < first:
        raise ValueError(f"{target.name} cannot end on frame {last}, before its start on frame {first}")
    history.begin("Set Frame Range")
    target = replace_target(history, target, first=first, last=last)
    later_frames = np.arange(len(target.track) if last is None else last + 1, len(target.track))
    _set_rows(history, target, np.concatenate([np.arange(first), later_frames]), _EMPTY_ROW)


def clear_rows(history: History, target: Target, span: range) -> None:
    history.begin("Clear Frames")
    _set_rows(history, target, np.arange(span.start, span.stop), _EMPTY_ROW)


def mark_absent(history: History, target: Target, span: range) -> None:
    is_selected = _select_measured_frames(history, target, span)
    history.begin("Mark Absent")
    _set_rows(history, target, span.start + np.flatnonzero(is_selected), _ABSENT_ROW)


def interpolate(history: History, target: Target, span: range) -> None:
    """Interpolate linearly in time between the boxes on both sides of `span` and the keyframes in it."""
    track = target.track
    times = history.document.times
    visible_frames = np.flatnonzero(track.visible)
    keyframes = track.keyframes
    before = visible_frames[visible_frames < span.start][-1:]
    after = visible_frames[visible_frames >= span.stop][:1]
    knots = np.concatenate([before, keyframes[(keyframes >= span.start) & (keyframes < span.stop)], after])
    if len(knots) < 2 or knots[0] > span.start or knots[-1] < span.stop - 1:
        raise ValueError(f"to interpolate, {target.name} needs a box on a frame before and on one after")
    is_selected = _select_measured_frames(history, target, span) & (
        track.origin[span.start : span.stop] != RowSource.KEYFRAME
    )
    if not is_selected.any():
        raise ValueError("there is nothing to interpolate here: mark the frames between two boxes first")
    selected_times = times[span.start : span.stop][is_selected]
    new_rows = np.full(len(selected_times), _INTERPOLATED_ROW)
    new_rows["box"] = np.column_stack(
        [np.interp(selected_times, times[knots], coordinate) for coordinate in track.boxes[knots].T]
    )
    history.begin("Interpolate")
    _set_rows(history, target, span.start + np.flatnonzero(is_selected), new_rows)


def _set_rows(history: History, target: Target, frames: np.ndarray, rows: np.ndarray) -> None:
    if len(frames):
        _preserve_point(history, target, frames)
        history.edit_rows(target.track, int(frames[0]), int(frames[-1]) + 1)
        target.track.set_rows(frames, rows)


def _preserve_point(history: History, target: Target, replaced_frames: np.ndarray) -> None:
    """If the measured point's frame is about to lose its heading, define the point on the nearest other."""
    point_frame = target.point_frame
    if point_frame is None or point_frame not in replaced_frames:
        return
    kept_frames = np.setdiff1d(np.flatnonzero(has_heading(target.track.rows)), replaced_frames)
    if len(kept_frames):
        frame = int(kept_frames[np.abs(kept_frames - point_frame).argmin()])
        point = transfer_point(target.track, target.point, point_frame, frame)
        replace_target(history, target, point=point, point_frame=frame)


def _select_measured_frames(history: History, target: Target, span: range) -> np.ndarray:
    """Return the mask of the frames in `span` that have a row or are multiples of the frame step."""
    is_on_grid = np.arange(span.start, span.stop) % history.document.settings.frame_step == 0
    return is_on_grid | target.track.filled[span.start : span.stop]


def _check_box(history: History, box: Box) -> None:
    validate_box(box, history.document.video.width, history.document.video.height)


def check_target_count(history: History, added_count: int) -> None:
    if len(history.document.targets) + added_count > MAX_TARGETS:
        raise ValueError(f"a project holds at most {MAX_TARGETS} targets")


def create_target(history: History, name: str, tracker: TrackerChoice) -> Target:
    document = history.document
    existing_names = {target.name for target in document.targets}
    template = "{name} {number}" if name else "Target {number}"
    name = make_unique_name(name or "Target 1", existing_names, template)
    used_colours = [target.colour for target in document.targets]
    target = Target(
        document.next_sequence_number(),
        name,
        min(COLOURS, key=used_colours.count),
        tracker,
        track=Track(document.frame_count),
    )
    history.set_settings(replace(document.settings, targets=(*document.targets, target)))
    return target


def replace_target(history: History, target: Target, **fields: Any) -> Target:
    settings = history.document.settings
    changed = replace(target, **fields)
    targets = tuple(changed if other.id == target.id else other for other in settings.targets)
    history.set_settings(replace(settings, targets=targets))
    return changed


def put_keyframe(history: History, target: Target, frame: int, box: Box) -> None:
    history.edit_rows(target.track, frame, frame + 1)
    target.track.set_result(
        frame, Result(box, 1.0, State.TRACKED), RowSource.KEYFRAME, history.document.next_sequence_number()
    )
