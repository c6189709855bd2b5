"""Selecting an object, or correcting a target's mask, by clicks that SAM 2 segments in the background."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage

from ....trackers import Box, Click, Mask, ObjectSelector
from ....trackers.geometry import unite_boxes
from ...media import Frame
from ...model import selections
from ...model.track import has_box
from ...session.session import Session
from .. import images
from ..commands.actions import Actions, Section
from ..commands.base import CommandContext, Commands
from ..state import Tool
from ..tasks import Task
from .canvas import Canvas
from .selection_overlay import SelectionOverlay

CORRECTION_REACH = 1.6
"""A first click beyond this many times the target's box selects the target anew."""


@dataclass(eq=False)
class _Proposal:
    session: Session
    frame: Frame
    target_id: int | None
    """Of the target to correct. None adds a target."""
    box: Box | None = None
    view: Box | None = None
    """As `ObjectSelector.select_object` takes them."""
    clicks: tuple[Click, ...] = ()
    masks_by_clicks: dict[tuple[Click, ...], Mask | None] = field(default_factory=dict)
    is_accepted: bool = False
    frozen_image: QImage | None = None

    @property
    def is_ready(self) -> bool:
        return self.clicks in self.masks_by_clicks

    @property
    def mask(self) -> Mask | None:
        """The latest that has been computed."""
        prefixes = (self.clicks[:count] for count in range(len(self.clicks), -1, -1))
        return next((self.masks_by_clicks[each] for each in prefixes if each in self.masks_by_clicks), None)


class SelectionCommands(Commands):
    def __init__(self, context: CommandContext, canvas: Canvas) -> None:
        self._canvas = canvas
        self._overlay = SelectionOverlay(canvas)
        self._proposal: _Proposal | None = None
        self._selector: ObjectSelector | None = None
        self._is_busy = False
        super().__init__(context)
        self._overlay.clicked.connect(self._add_click)
        self._overlay.click_undone.connect(self._undo_click)
        self._overlay.accepted.connect(self._accept_proposal)
        self._state.tool_changed.connect(self._reset_proposal)
        self._state.frame_changed.connect(self._discard_stale_proposal)
        self._state.selection_changed.connect(self._discard_stale_proposal)
        self._tool = Tool.BOX

    def _add_actions(self, actions: Actions) -> None:
        add_tool = partial(actions.add_tool, Section.EDIT_TARGETS)
        actions.select_object = add_tool("Select by Clic&king", Tool.SELECT_OBJECT, "E", icon="select-object")
        add_tool("Correct &Mask by Clicking", Tool.CORRECT_MASK, "Shift+E", icon="select-object")

    def _reset_proposal(self) -> None:
        if self._state.tool is self._tool:
            return
        self._tool = self._state.tool
        self._proposal = None
        is_active = self._tool in (Tool.SELECT_OBJECT, Tool.CORRECT_MASK)
        if self._overlay.hasFocus():
            self._canvas.setFocus()
        self._overlay.setVisible(is_active)
        if is_active:
            if session := self._state.clip_session:
                session.pause()
            self._overlay.setFocus()
            self._refresh()

    def _discard_stale_proposal(self) -> None:
        if proposal := self._proposal:
            session = proposal.session
            has_moved = not session.is_live and session.frame_index != proposal.frame.index
            if has_moved or proposal.target_id not in (None, session.selected_target_id):
                self._proposal = None
                self._refresh()

    def _add_click(self, point: QPointF) -> None:
        session = self._state.session
        if not (session and session.displayed_frame):
            return
        if not session.is_live:
            session.pause()
        proposal = self._proposal = self._proposal or self._create_proposal(session, point)
        mask = proposal.mask
        is_inside = not (mask and mask.contains_point(point.x(), point.y()))
        proposal.clicks += (Click(point.x(), point.y(), is_inside),)
        self._refresh()

    def _create_proposal(self, session: Session, point: QPointF) -> _Proposal:
        frame, viewport = session.displayed_frame, self._canvas.viewport
        assert frame
        target = session.selected_target if self._tool is Tool.CORRECT_MASK else None
        proposal = _Proposal(session, frame, target.id if target else None)
        if session.is_live:
            proposal.frozen_image = images.to_qimage(frame.image)
        visible = QRectF(self._canvas.rect()) & viewport.image_rect
        corners = map(viewport.to_image, (visible.topLeft(), visible.bottomRight()))
        proposal.view = unite_boxes(Box(corner.x(), corner.y(), 0, 0) for corner in corners)
        proposal.masks_by_clicks[()] = None
        if target and has_box(target.track.rows[frame.index]):
            box = target.track.get_box(frame.index)
            if QRectF(*box.scale_by(CORRECTION_REACH, CORRECTION_REACH)).contains(point):
                proposal.box = box
                with suppress(ValueError):  # A corrupt mask is replaced like a missing one.
                    proposal.masks_by_clicks[()] = target.track.get_mask(
                        frame.index, *frame.image.shape[1::-1]
                    )
        return proposal

    def _undo_click(self) -> None:
        if proposal := self._proposal:
            proposal.clicks = proposal.clicks[:-1]
            proposal.is_accepted = False
            self._proposal = proposal if proposal.clicks else None
            self._refresh()

    def _accept_proposal(self) -> None:
        """If its mask is still being computed, the proposal is applied when that arrives."""
        if self._proposal:
            self._proposal.is_accepted = True
            self._refresh()

    def _refresh(self) -> None:
        proposal = self._proposal
        if proposal and proposal.is_ready and proposal.is_accepted:
            proposal.is_accepted = False
            if proposal.mask:
                self._apply_mask(proposal, proposal.mask)
                return
        if not (self._is_busy or self._overlay.isHidden()):
            if self._selector is None:
                self._load_selector()
            elif proposal and not proposal.is_ready:
                self._segment_clicks(self._selector, proposal)
        content = (proposal.frozen_image, proposal.mask, proposal.clicks) if proposal else (None, None, ())
        self._overlay.set_content(*content, self._get_instruction())

    def _get_instruction(self) -> str:
        proposal = self._proposal
        if proposal is None:
            is_correcting = self._tool is Tool.CORRECT_MASK and self._state.has_target()
            return "Click a part to add or remove" if is_correcting else "Click the object to track"
        if not proposal.is_ready:
            return "Segmenting…" if self._selector else "Loading SAM 2…"
        if proposal.mask is None:
            return "No object was found. Click again, or zoom in"
        return "Click to add or remove parts. Enter accepts, Backspace undoes a click"

    def _load_selector(self) -> None:
        task = Task("Loading SAM 2")

        def report_progress(text: str, fraction: float | None) -> None:
            task.label = text
            task.fraction = fraction
            self._bridge.schedule_refresh()

        def store_selector(selector: ObjectSelector) -> None:
            self._selector = selector

        self._start_task(task, partial(ObjectSelector, on_progress=report_progress), store_selector)

    def _segment_clicks(self, selector: ObjectSelector, proposal: _Proposal) -> None:
        clicks = proposal.clicks
        self._start_task(
            Task(None),
            partial(selector.select_object, proposal.frame.image, clicks, proposal.box, proposal.view),
            partial(proposal.masks_by_clicks.__setitem__, clicks),
        )

    def _start_task[Value](
        self, task: Task, function: Callable[[], Value], on_success: Callable[[Value], object]
    ) -> None:
        """One runs at a time, so a burst of clicks costs one more segmentation."""

        def continue_selection(succeeded: bool) -> None:
            self._is_busy = False
            if succeeded:
                self._refresh()
            elif not self._overlay.isHidden():
                self._state.set_tool(Tool.BOX)

        self._is_busy = True
        task.on_finished = continue_selection
        self._state.tasks.start_task(task, function, on_success)

    def _apply_mask(self, proposal: _Proposal, mask: Mask) -> None:
        self._state.set_tool(Tool.BOX)
        with self._bridge.edit_session() as session, session.use_edit_frame(proposal.frame):
            index = proposal.frame.index
            if target := session.document.get_target(proposal.target_id):
                session.edit(selections.set_selected_mask, target, index, mask)
            else:
                session.select_target(
                    session.edit(selections.add_selected_target, index, mask, self._state.tracker)
                )
                if index < session.document.frame_count - 1 or session.is_live:
                    session.play()
