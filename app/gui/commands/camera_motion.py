"""The switch for camera-motion compensation."""

from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QTimer

from ...jobs.camera_motion import PROGRESS_DESCRIPTION, estimate_camera_motion
from ...model.camera import CameraMotion
from ...model.columns import Column
from ...model.document import Document
from ...model.measurement_edits import set_camera_motion
from ...model.scene_edits import Points, compensate_camera_motion, list_shape_points, refine_camera_motion
from ..tasks import Task
from .actions import Actions, Section
from .base import CommandContext, Commands

REFINEMENT_DELAY_MS = 500
MIN_NEW_COVERAGE = 0.01
MIN_NEWLY_COVERED_FRAMES = 5
"""An estimate is repeated once new boxes cover this fraction of the image on this many frames."""


class CameraMotionCommands(Commands):
    """An estimate ignores the pixels in the boxes, so a large target that is tracked later can change it."""

    def __init__(self, context: CommandContext) -> None:
        self._task: Task | None = None
        self._frames_by_points: dict[Points, int] = {}
        """The frame in whose pixels each shape is. Scene pixels are those of frame 0."""
        self._coverage_by_estimate: WeakKeyDictionary[Column, np.ndarray] = WeakKeyDictionary()
        """The result of `_compute_coverage` when each estimate started."""
        super().__init__(context)
        self._refinement_timer = QTimer(self._state, singleShot=True, interval=REFINEMENT_DELAY_MS)
        self._refinement_timer.timeout.connect(self._refine_if_outdated)
        for signal in (self._state.rows_changed, self._state.playback_changed):
            signal.connect(self._refinement_timer.start)
        self._state.session_replaced.connect(self._reset)
        self._state.settings_changed.connect(self._record_shape_frames)

    def _add_actions(self, actions: Actions) -> None:
        state = self._state
        actions.compensate_camera = self._switch = actions.add_action(
            Section.MEASURE_CAMERA,
            "Compensate Camera &Motion",
            self._toggle_compensation,
            is_enabled=lambda: self._is_on() or (state.clip_session and state.clip_session.clip),
            is_checked=self._is_on,
        )

    def _get_camera_motion(self) -> CameraMotion | None:
        return self._state.session.document.settings.camera_motion if self._state.session else None

    def _is_on(self) -> bool:
        return bool(self._task or self._get_camera_motion())

    def _toggle_compensation(self) -> None:
        was_on = self._is_on()
        self._cancel_estimation()
        if not was_on:
            self._start_estimation(self._apply_estimate)
        elif self._get_camera_motion():
            with self._bridge.edit_session() as session:
                session.edit(set_camera_motion, None)

    def _refine_if_outdated(self) -> None:
        session, previous = self._state.clip_session, self._get_camera_motion()
        if not (session and session.clip and previous) or session.direction or self._task:
            return
        coverage = _compute_coverage(session.document)
        new_coverage = coverage - self._coverage_by_estimate.setdefault(previous.column, coverage)
        if np.count_nonzero(new_coverage > MIN_NEW_COVERAGE) >= MIN_NEWLY_COVERED_FRAMES:
            self._coverage_by_estimate[previous.column] = coverage  # A cancelled task must not restart.
            self._start_estimation(partial(self._apply_refinement, previous))

    def _start_estimation(self, apply_estimate: Callable[[CameraMotion], None]) -> None:
        """Every frame is registered, so the result also serves the rows that are tracked later."""
        session = self._state.clip_session
        assert session and session.clip
        tracks = [target.track.copy() for target in session.document.targets]
        coverage = _compute_coverage(session.document)
        self._task = task = Task(PROGRESS_DESCRIPTION, cancellable=True)
        task.on_finished = lambda _: self._handle_finished(task)

        def report_progress(description: str, fraction: float | None) -> None:
            task.report_progress(fraction or 0.0)

        def handle_success(camera_motion: CameraMotion) -> None:
            if not task.cancel.is_set():
                self._coverage_by_estimate[camera_motion.column] = coverage
                apply_estimate(camera_motion)

        estimate = partial(estimate_camera_motion, session.clip, tracks, report_progress)
        self._state.tasks.start_task(task, estimate, handle_success)

    def _apply_estimate(self, camera_motion: CameraMotion) -> None:
        with self._bridge.edit_session() as session:
            session.edit(compensate_camera_motion, camera_motion, self._frames_by_points)
            text = " ".join(camera_motion.notes) or "camera motion is compensated on every frame"
            self._notifications.show_message(text)

    def _apply_refinement(self, previous: CameraMotion, camera_motion: CameraMotion) -> None:
        if previous == self._get_camera_motion():
            with self._bridge.edit_session() as session:
                session.edit(refine_camera_motion, camera_motion)
                text = "estimated the camera motion again, without the newly tracked boxes"
                self._notifications.show_message(". ".join([text, *camera_motion.notes]))

    def _handle_finished(self, task: Task) -> None:
        if task is self._task:
            self._task = None
        self._switch.refresh_state()
        self._refinement_timer.start()

    def _cancel_estimation(self) -> None:
        if self._task:
            self._task.cancel.set()
            self._task = None

    def _reset(self) -> None:
        self._cancel_estimation()
        session = self._state.session
        stored_shapes = list_shape_points(session.document.settings) if session else []
        self._frames_by_points = dict.fromkeys(stored_shapes, 0)
        self._coverage_by_estimate.clear()
        if session and (camera_motion := session.document.settings.camera_motion):
            self._coverage_by_estimate[camera_motion.column] = _compute_coverage(session.document)

    def _record_shape_frames(self) -> None:
        if session := self._state.session:
            settings = session.document.settings
            for points in list_shape_points(settings):
                self._frames_by_points.setdefault(
                    points, 0 if settings.camera_motion else session.frame_index
                )


def _compute_coverage(document: Document) -> np.ndarray:
    """Return the (frames,) sum of the boxes' areas, as a fraction of the image's area."""
    areas = np.zeros(document.frame_count)
    for target in document.targets:
        track = target.track
        areas += np.where(track.visible, track.boxes[:, 2] * track.boxes[:, 3], 0)[: len(areas)]
    return areas / (document.video.width * document.video.height)
