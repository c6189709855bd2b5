"""The layout of an open document: the viewer in the centre, and the docks around it."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import msgspec
from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QToolButton, QWidget

from ..model.document import ProjectSettings
from . import theme
from .commands.action import Action
from .commands.actions import Actions
from .commands.saving import SaveCommands
from .docks import Area, Dock, arrange_docks
from .layouts import LAYOUTS, MEASURE, TRACK
from .message_history import UnreadErrorsButton, show_message_history
from .notifications import NotificationCenter
from .panels.comparison import ComparisonPanel
from .panels.history import ConfidencePanel, OverlapPanel
from .panels.host import PanelHost
from .panels.learning import SamplesPanel, ScalePanel, TimingPanel
from .panels.maps import FeaturesPanel, FiltersPanel, MaskPanel, ResponsePanel
from .panels.motion import MotionPanel, PathPanel
from .panels.panel import Panel
from .panels.saving import PanelSaver
from .panels.zones import OccupancyPanel, SummaryPanel
from .session_bridge import SessionBridge
from .sidebar.measure import MeasureForm
from .sidebar.targets import TargetList
from .sidebar.tracker import TrackerForm
from .state import AppState, Tool
from .viewer.canvas import Canvas
from .viewer.timeline import Timeline
from .viewer.transport import Transport
from .viewer_column import ViewerColumn
from .widgets import create_icon_button, create_tool_button, format_tooltip


@dataclass
class StoredLayouts:
    current: str = TRACK
    states: dict[str, bytes] = field(default_factory=dict)
    """By layout name, the docks as the user last arranged them."""


class DockLayout(QMainWindow):
    def __init__(
        self,
        state: AppState,
        bridge: SessionBridge,
        notifications: NotificationCenter,
        canvas: Canvas,
        actions: Actions,
        save_commands: SaveCommands,
    ) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockOptions(QMainWindow.DockOption.AllowNestedDocks | QMainWindow.DockOption.AllowTabbedDocks)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setCorner(Qt.Corner.BottomLeftCorner, Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self._state = state
        self._canvas = canvas
        self._notifications = notifications
        self._settings = ProjectSettings()
        self._layouts = StoredLayouts()
        self._suspended_state: QByteArray | None = None
        """The docks before Image Only or a maximised panel hid them."""
        self.maximised_panel: Panel | None = None

        self.transport = Transport(state, notifications, actions)
        self.unread_errors = UnreadErrorsButton(notifications)
        self.timeline = Timeline(state)
        self.timeline.addActions(
            [
                actions.mark_absent,
                actions.interpolate,
                actions.clear,
                actions.retrack_forward,
                actions.retrack_backward,
                actions.start_here,
                actions.end_here,
            ]
        )
        self._viewer = ViewerColumn(canvas, [self.transport, self.unread_errors], self.timeline)
        self.setCentralWidget(self._viewer)

        self.targets = TargetList(state, bridge, actions)
        self.tracker = TrackerForm(state, bridge, notifications)
        self.measure = MeasureForm(state, bridge, actions)
        self.response = ResponsePanel(state)
        self.filters = FiltersPanel(state)
        self.features = FeaturesPanel(state)
        self.mask_panel = MaskPanel(state)
        self.samples = SamplesPanel(state)
        self.scale = ScalePanel(state)
        self.timing = TimingPanel(state)
        self.comparison = ComparisonPanel(state)
        self.confidence = ConfidencePanel(state)
        self.overlap = OverlapPanel(state)
        self.motion = MotionPanel(state)
        self.path = PathPanel(state)
        self.occupancy = OccupancyPanel(state)
        self.summary = SummaryPanel(state)
        self.panels: list[Panel] = [
            *(self.response, self.filters, self.features, self.mask_panel, self.samples, self.scale),
            *(self.timing, self.comparison, self.confidence, self.overlap),
            *(self.motion, self.path, self.occupancy, self.summary),
        ]
        self.panel_host = PanelHost(state, self.panels)
        self.saver = PanelSaver(state, save_commands, notifications, self)
        self.docks: dict[QWidget, Dock] = {
            self.targets: Dock(
                "Targets",
                self.targets,
                create_tool_button(actions.new_target, 14),
                create_tool_button(actions.delete_target, 14),
            ),
            self.tracker: Dock("Tracker", self.tracker),
            self.measure: Dock("Measure", self.measure),
        }
        self.maximise_buttons: dict[Panel, QToolButton] = {}
        for panel in self.panels:
            self._create_panel_dock(panel)
        arrange_docks(self, self.docks.values(), LAYOUTS[TRACK])

        create_action = partial(Action, state, is_enabled=lambda: state.session)
        self.layout_actions = [
            create_action(
                f"{name} Layout",
                partial(self.choose_layout, name),
                f"Ctrl+{number}",
                is_checked=lambda name=name: self.layout_name == name,  # type: ignore[misc]
            )
            for number, name in enumerate(LAYOUTS, 1)
        ]
        for action, name in zip(self.layout_actions, LAYOUTS, strict=True):
            action.setIconText(name)
        self._image_only = create_action(
            "Image Only", self.toggle_image_only, "T", is_checked=lambda: self._is_image_only
        )
        state.session_replaced.connect(self._restore_maximised_panel)
        state.settings_changed.connect(self._show_relevant_docks)
        state.tool_changed.connect(self._show_relevant_docks)

    @property
    def layout_name(self) -> str:
        return self._layouts.current

    @property
    def persistent_layout(self) -> bytes:
        self._store_layout()
        return msgspec.msgpack.encode(self._layouts)

    def create_menu_items(self) -> list[QAction | None]:
        state = self._state
        toggles = [dock.toggleViewAction() for dock in self.docks.values()]
        return [
            *self.layout_actions,
            self._image_only,
            Action(state, "Reset Layout", self.reset_layout, is_enabled=lambda: state.session),
            None,
            *toggles[:3],
            None,
            *toggles[3:],
            None,
            Action(
                state,
                "Save Report…",
                self.saver.save_report,
                is_enabled=lambda: state.selected_target and state.has_frame(),
            ),
            Action(state, "Messages", partial(show_message_history, self.window(), self._notifications)),
        ]

    def choose_layout(self, name: str) -> None:
        """Arrange the docks as the user last had them in the layout `name`."""
        self._store_layout()
        self._layouts.current = name
        self._apply_layout()

    def restore_layout(self, persistent_layout: bytes) -> None:
        with suppress(msgspec.DecodeError):
            layouts = msgspec.msgpack.decode(persistent_layout, type=StoredLayouts)
            if layouts.current in LAYOUTS:
                self._layouts = layouts
        self._apply_layout()

    def reset_layout(self) -> None:
        self._layouts.states.pop(self.layout_name, None)
        self._apply_layout()

    def toggle_image_only(self) -> None:
        was_image_only = self._is_image_only
        self._resume_layout()
        if not was_image_only:
            self._suspend_layout()
        self._refresh_controls()

    def toggle_maximised(self, panel: Panel) -> None:
        """A maximised panel replaces the image and the other docks. The timeline remains."""
        was_maximised = panel is self.maximised_panel
        self._resume_layout()
        if not was_maximised:
            self._suspend_layout()
            self.maximised_panel = panel
            dock = self.docks[panel]
            dock.setFloating(False)
            self.addDockWidget(Area.TopDockWidgetArea, dock)
            dock.show()
            panel.setFocus()  # Otherwise a text field would get the focus, and the keys.
            self._viewer.set_canvas_visible(False)
        self._refresh_controls()

    def show_dock(self, content: QWidget) -> None:
        if content is not self.maximised_panel:
            self._restore_maximised_panel()
        self.docks[content].show()
        self.docks[content].raise_()

    @property
    def _is_image_only(self) -> bool:
        return self._suspended_state is not None and self.maximised_panel is None

    def _create_panel_dock(self, panel: Panel) -> None:
        toggle_maximised = partial(self.toggle_maximised, panel)
        button = create_icon_button("maximise", f"Maximise or restore {panel.title}", toggle_maximised)
        self.maximise_buttons[panel] = button
        dock = Dock(panel.title, panel, panel.note, self.saver.create_button(panel), button)
        dock.titleBarWidget().setToolTip(format_tooltip(panel.explanation))
        dock.title_double_clicked.connect(toggle_maximised)
        dock.visibilityChanged.connect(partial(self._handle_visibility, panel))
        self.docks[panel] = dock

    def _handle_visibility(self, panel: Panel, is_visible: bool) -> None:
        self.panel_host.set_visible(panel, is_visible)
        if panel is self.maximised_panel and not is_visible:
            # Deferred, since moving a dock hides it briefly.
            QTimer.singleShot(0, self, self._resume_if_closed)

    def _restore_maximised_panel(self) -> None:
        if self.maximised_panel:
            self._resume_layout()

    def _resume_if_closed(self) -> None:
        if self.maximised_panel and self.docks[self.maximised_panel].isHidden():
            self._resume_layout()

    def _store_layout(self) -> None:
        self._layouts.states[self.layout_name] = bytes((self._suspended_state or self.saveState()).data())

    def _apply_layout(self) -> None:
        self._resume_layout()
        stored_state = self._layouts.states.get(self.layout_name)
        if not (stored_state and self.restoreState(QByteArray(stored_state))):
            arrange_docks(self, self.docks.values(), LAYOUTS[self.layout_name])
        self._canvas.setFocus()
        self._refresh_controls()

    def _suspend_layout(self) -> None:
        self._suspended_state = self.saveState()
        for dock in self.docks.values():
            dock.hide()

    def _resume_layout(self) -> None:
        if self._suspended_state is not None:
            self.maximised_panel = None
            self._viewer.set_canvas_visible(True)
            self.restoreState(self._suspended_state)
            self._suspended_state = None
            self._canvas.setFocus()
            self._refresh_controls()

    def _refresh_controls(self) -> None:
        for action in (*self.layout_actions, self._image_only):
            action.refresh_state()
        for panel, button in self.maximise_buttons.items():
            theme.set_icon(button, "restore" if panel is self.maximised_panel else "maximise")

    def _show_relevant_docks(self) -> None:
        """Show the plot of a new calibration, measure or ground truth, once no tool needs the image."""
        if self._state.tool is not Tool.BOX:
            self._restore_maximised_panel()
            return
        session = self._state.session
        previous = self._settings
        self._settings = session.document.settings if session else ProjectSettings()
        has_new_measure = len(self._settings.measures) > len(previous.measures)
        if has_new_measure:
            self.motion.choose_measure_kind(self._settings.measures[-1].kind)
        if self._settings.ground_truth and not previous.ground_truth:
            self.show_dock(self.overlap)
        elif has_new_measure or (self._settings.calibration and not previous.calibration):
            self.choose_layout(MEASURE)
            self.show_dock(self.motion)
