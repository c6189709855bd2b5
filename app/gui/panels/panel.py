"""The panels' base classes: an explanation, a message for the empty state, and exportable arrays."""

from collections import deque
from collections.abc import Iterable
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QStackedLayout, QVBoxLayout, QWidget

from ....trackers import Detail, Inspection
from ...figures.content import Content, FigureData, format_subject
from ...figures.internals import Internals
from ...media import Frame
from ...session.events import TrackerSnapshot
from ...session.session import Session
from ..state import AppState
from ..widgets import ComboBox, StatusLabel, create_label, set_style_role

MIN_EXPLAINED_HEIGHT_PX = 240
"""A lower panel gives the explanation's line to its content."""
RECENT_FRAME_COUNT = 6
"""While playing, a snapshot can lag the displayed frame."""


class Panel(QWidget):
    """Only a visible panel is refreshed. It creates its widgets on first use."""

    invalidated = Signal()
    """Its content is out of date for a reason other than a change of the application state."""

    title: ClassVar[str]
    explanation: ClassVar[str]
    details: ClassVar[Detail | None] = None
    """The details of an inspection that it displays."""
    refreshes_every_frame: ClassVar[bool] = False
    """Whether it is cheap enough to refresh on every displayed frame."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        set_style_role(self, "surface")
        self.state = state
        self.note = StatusLabel(width=19, align=Qt.AlignmentFlag.AlignRight)
        """For the title bar."""
        self.arrays: dict[str, np.ndarray] = {}
        self.figure: FigureData | None = None
        """Both are the displayed data, for saving."""
        self.message = create_label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._body: QWidget | None = None
        self._pages = QStackedLayout()
        self._pages.addWidget(self.message)
        self.explanation_label = create_label(self.explanation, "muted", wrap=True)
        self._controls = QHBoxLayout()
        self._controls.setSpacing(4)
        self._controls.addStretch()
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 0, 8, 6)
        column.setSpacing(3)
        column.addWidget(self.explanation_label)
        column.addLayout(self._controls)
        column.addLayout(self._pages, 1)
        self.setMinimumHeight(84)

    def add_control(self, widget: QWidget, index: int | None = None) -> None:
        """Put `widget` in the row above the content; by default, last."""
        self._controls.insertWidget(self._controls.count() - 1 if index is None else index, widget)

    def add_combo_box(self, name: str, items: Iterable[str], index: int | None = None) -> ComboBox:
        combo_box = ComboBox()
        combo_box.setAccessibleName(name)
        combo_box.setToolTip(name)
        combo_box.addItems(list(items))
        combo_box.currentIndexChanged.connect(lambda _: self.invalidated.emit())
        self.add_control(combo_box, index)
        return combo_box

    def resizeEvent(self, event: QResizeEvent) -> None:
        has_controls = self._controls.count() > 1
        self.explanation_label.setVisible(self.height() >= MIN_EXPLAINED_HEIGHT_PX * (1 + has_controls))

    def get_explanation(self, session: Session) -> str:
        return self.explanation

    def get_saved_figure(self) -> FigureData | None:
        return self.figure

    def sizeHint(self) -> QSize:
        return QSize(300, 170)

    def get_render_key(self, session: Session) -> tuple:
        """Return the values that the content depends on. Called at every change, so it must be cheap."""
        raise NotImplementedError

    def refresh(self, session: Session) -> None:
        self.explanation_label.setText(self.get_explanation(session))
        if reason := self.get_empty_reason(session):
            self.show_message(reason)
            return
        if self._body is None:
            self._body = self.create_body()
            self._pages.addWidget(self._body)
        self.draw(session)
        if self.figure:
            self._pages.setCurrentWidget(self._body)

    def reset(self) -> None:
        """Discard the closed session's data."""
        self.show_message("")

    def get_empty_reason(self, session: Session) -> str | None:
        """Return why there is nothing to display, or None."""
        return None if session.selected_target else "Draw a box to start"

    def create_body(self) -> QWidget:
        raise NotImplementedError

    def draw(self, session: Session) -> None:
        raise NotImplementedError

    def show_message(self, text: str) -> None:
        self.arrays = {}
        self.figure = None
        self.note.set_text("")
        self.message.setText(text)
        self._pages.setCurrentWidget(self.message)


class SnapshotPanel(Panel):
    """Shows part of the selected target's tracker."""

    details: ClassVar[Detail] = Detail.NONE
    missing_part_text: ClassVar[str] = ""
    """Completes a sentence about a tracker that lacks the part."""
    shows_input: ClassVar[bool] = False
    """Whether it needs the snapshot's frame."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._snapshot: TrackerSnapshot | None = None
        self._recent_frames: deque[Frame] = deque(maxlen=RECENT_FRAME_COUNT)
        self._snapshot_frame: Frame | None = None

    def reset(self) -> None:
        super().reset()
        self._recent_frames.clear()
        self._snapshot = self._snapshot_frame = None

    def get_render_key(self, session: Session) -> tuple:
        # While playing, only some snapshots have the costly parts.
        new = session.snapshot
        old = self._snapshot
        if new is None or self.details in new.details:
            self._snapshot = new
        elif old and (old.target_id, old.run) != (new.target_id, new.run):
            self._snapshot = None
        if self.shows_input:
            self._update_snapshot_frame(session.displayed_frame)
        return (
            self._snapshot,
            self._snapshot_frame and self._snapshot_frame.index,
            session.selected_target,
            session.status.progress,
            self._snapshot or session.is_idle,
        )

    def get_empty_reason(self, session: Session) -> str | None:
        snapshot = self._snapshot
        progress = session.status.progress
        if session.selected_target is None:
            return super().get_empty_reason(session)
        if progress and (snapshot is None or snapshot.frame_index != session.frame_index):
            return f"{progress.text}…"
        if snapshot is None:
            return "No tracker ran on this frame" if session.is_idle or session.is_live else " "
        return None if self.has_part(snapshot.inspection) else self.describe_missing_part(snapshot)

    def describe_missing_part(self, snapshot: TrackerSnapshot) -> str:
        return f"{snapshot.run.tracker.name} {self.missing_part_text}"

    def draw(self, session: Session) -> None:
        assert self._snapshot and session.selected_target
        snapshot = self._snapshot
        row = session.selected_target.track.get_result(snapshot.frame_index)
        is_exact = row is None or row.box == snapshot.result.box
        frame = f"{'' if is_exact else '≈ '}{snapshot.frame_index}"
        self.note.set_text(f"frame {frame}" if is_exact else f"approx. frame {snapshot.frame_index}", frame)
        target = session.selected_target
        image = self._snapshot_frame.image if self._snapshot_frame else None
        internals = Internals(snapshot.inspection, snapshot.result, target.colour, image)
        subject = format_subject([target.name], [snapshot.run.tracker.name])
        subject += f", {'' if is_exact else 'approx. '}frame {snapshot.frame_index}"
        self.figure = FigureData(self.show_snapshot(snapshot, internals, session), subject)

    def has_part(self, inspection: Inspection) -> bool:
        return True

    def show_snapshot(self, snapshot: TrackerSnapshot, internals: Internals, session: Session) -> Content:
        """Display the snapshot, and return what was displayed."""
        raise NotImplementedError

    def _update_snapshot_frame(self, displayed_frame: Frame | None) -> None:
        recent_frames = self._recent_frames
        if displayed_frame and not (recent_frames and recent_frames[-1] is displayed_frame):
            recent_frames.append(displayed_frame)
        index = self._snapshot and self._snapshot.frame_index
        candidates = filter(None, (self._snapshot_frame, *recent_frames))
        self._snapshot_frame = next((frame for frame in candidates if frame.index == index), None)
