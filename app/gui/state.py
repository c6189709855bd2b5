"""The state that the window's widgets display, with one signal for each part of it."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from ..analysis.calibration import Calibration
from ..analysis.measures import MeasureKind
from ..analysis.plane import Plane
from ..model.document import ProjectSettings
from ..model.scene import FrameMapping
from ..model.target import Target, TrackerChoice
from ..session.clip_session import ClipSession
from ..session.live_session import LiveSession
from ..session.session import Session
from ..session.status import PlaybackControls
from . import theme
from .preferences import Preferences
from .tasks import TaskRunner


class Tool(Enum):
    """The effect of the next drag or click on the canvas."""

    BOX = auto()
    NEW_TARGET = auto()
    SELECT_OBJECT = auto()
    CORRECT_MASK = auto()
    RULER = auto()
    ORIGIN = auto()
    POINT = auto()
    PLANE = auto()
    ANGLE = auto()
    VERTICAL_ANGLE = auto()
    DISTANCE = auto()
    RECTANGLE_ZONE = auto()
    CIRCLE_ZONE = auto()
    POLYGON_ZONE = auto()
    EDIT_ZONES = auto()


MEASURE_TOOLS = {
    Tool.ANGLE: (MeasureKind.ANGLE, 3),
    Tool.VERTICAL_ANGLE: (MeasureKind.ANGLE, 2),
    Tool.DISTANCE: (MeasureKind.DISTANCE, 2),
}
"""The kind of measure that each tool adds, and its number of targets."""


def get_frame_mapping(session: Session) -> FrameMapping:
    """Return the conversion between the displayed frame and the scene."""
    return FrameMapping(session.document.settings.camera_motion, session.frame_index)


@dataclass
class SaveState:
    """Which revisions of the open document have been written to files."""

    project: Path | None = None
    modified: int | None = None
    """The project file's modification time in ns, when this window last read or wrote it."""
    saved: int = 0
    exported: int = 0
    """`saved` and `exported` are the document's revisions at the last save and the last export."""
    is_sample: bool = False
    """True of the demo until the user changes something."""
    closed_copy: Path | None = None
    """The document's file among the recently closed documents, if it has one."""


class AppState(QObject):
    """The session has no Qt signals, so `emit_changes` detects which of its values have changed."""

    session_replaced = Signal()
    """All other signals follow it."""
    frame_changed = Signal()
    """The displayed frame, or the position."""
    rows_changed = Signal()
    settings_changed = Signal()
    """The document's settings, which include its targets."""
    history_changed = Signal()
    """The next undo step or redo step."""
    selection_changed = Signal()
    """The selected target, or the marked range."""
    playback_changed = Signal()
    """The direction, or whether the source has a first frame, is stalled or has ended."""
    snapshot_changed = Signal()
    """The tracker's snapshot, or whether one can still arrive."""
    progress_changed = Signal()
    tool_changed = Signal()
    """The tool, the selected zone, or the tracker for new targets."""
    options_changed = Signal()
    """The theme, or an option in the menus."""
    save_state_changed = Signal()

    def __init__(self, parent: QObject, preferences: Preferences, tasks: TaskRunner) -> None:
        super().__init__(parent)
        self.preferences = preferences
        self.tasks = tasks
        self.session: Session | None = None
        self.save_state = SaveState()
        self.controls = PlaybackControls()
        self.tracker = TrackerChoice()
        """For the next new target."""
        self.tool = Tool.BOX
        self.selected_zone_name: str | None = None
        """None unless the tool is EDIT_ZONES."""
        self.is_full_screen = False
        self._emitted_values: dict[str, object] = {}

    @property
    def clip_session(self) -> ClipSession | None:
        return self.session if isinstance(self.session, ClipSession) else None

    @property
    def live_session(self) -> LiveSession | None:
        return self.session if isinstance(self.session, LiveSession) else None

    @property
    def selected_target(self) -> Target | None:
        return self.session.selected_target if self.session else None

    @property
    def edited_target(self) -> Target | None:
        """The target that a drawn box or a change of tracker is for; None for a new one."""
        return None if self.tool is Tool.NEW_TARGET else self.selected_target

    @property
    def displayed_tracker(self) -> TrackerChoice:
        return self.edited_target.tracker if self.edited_target else self.tracker

    @property
    def is_mirrored(self) -> bool:
        """Whether the canvas is flipped horizontally. Coordinates are always the source's."""
        session = self.live_session
        return session is not None and self.preferences.get_camera(session.source).is_mirrored

    @property
    def dialog_directory(self) -> Path:
        """The directory of the open project or video, else that of the most recent one."""
        location = self.session.document.video.location if self.session else ""
        paths = map(Path, (self.save_state.project or "", location, *self.preferences.recent))
        return next((path.parent for path in paths if path.is_absolute()), Path.cwd())

    @property
    def has_unsaved_changes(self) -> bool:
        """Whether the document has rows or settings that are in no project file."""
        if self.session is None or self.save_state.is_sample:
            return False
        document, save_state = self.session.document, self.save_state
        return document.revision != save_state.saved and (
            save_state.project is not None or document.settings != ProjectSettings()
        )

    @property
    def needs_close_confirmation(self) -> bool:
        """Whether closing needs confirmation: a project has changed, or rows have not been exported."""
        if self.session is None or not self.has_unsaved_changes:
            return False
        document, save_state = self.session.document, self.save_state
        return save_state.project is not None or (
            document.revision != save_state.exported and document.has_rows
        )

    def has_frame(self) -> bool:
        return self.session is not None and self.session.displayed_frame is not None

    def has_clip(self) -> bool:
        return self.clip_session is not None

    def has_target(self) -> bool:
        return self.selected_target is not None

    def has_clip_target(self) -> bool:
        return self.has_clip() and self.has_target()

    def get_calibration(self) -> Calibration | None:
        return self.session.document.settings.calibration if self.session else None

    def get_plane(self) -> Plane | None:
        calibration = self.get_calibration()
        return calibration.plane if calibration else None

    def set_session(self, session: Session | None, save_state: SaveState) -> None:
        """The caller closes the previous session."""
        self.session = session
        self.save_state = save_state
        self.tool = Tool.BOX
        self.selected_zone_name = None
        self._emitted_values = {}
        self.session_replaced.emit()
        self.emit_changes()

    def set_tool(self, tool: Tool) -> None:
        self.tool = tool
        self.selected_zone_name = None
        self.emit_changes()

    def select_zone(self, name: str | None) -> None:
        self.tool = Tool.EDIT_ZONES
        self.selected_zone_name = name
        self.emit_changes()

    def emit_changes(self) -> None:
        """Emit each signal whose values have changed since it was last emitted."""
        previous_values = self._emitted_values
        self._emitted_values = self._get_values_by_signal()
        for name, values in self._emitted_values.items():
            if name not in previous_values or values != previous_values[name]:
                getattr(self, name).emit()

    def _get_values_by_signal(self) -> dict[str, object]:
        session = self.session
        live = self.live_session
        frame = session.displayed_frame if session else None
        return {
            "settings_changed": session and session.document.settings,
            "history_changed": session and (session.history.undo_label, session.history.redo_label),
            "selection_changed": session and (session.selected_target_id, session.marked_range),
            "rows_changed": session and (session.document.revision, session.document.frame_count),
            # The id prevents a comparison of pixels, and the reference prevents the id's reuse.
            "frame_changed": session and (session.position, id(frame), frame),
            "snapshot_changed": session and (session.snapshot, session.is_idle),
            "progress_changed": (
                session and session.status.progress,
                [(task.label, task.fraction) for task in self.tasks.running if task.label],
            ),
            "tool_changed": (self.tool, self.tracker, self.selected_zone_name),
            "options_changed": (
                theme.get_colours(),
                self.preferences.get_options(),
                self.controls.stop_on_low_confidence,
                self.controls.row_sink,
                self.is_full_screen,
            ),
            "save_state_changed": (self.save_state.project, self.needs_close_confirmation),
            "playback_changed": session
            and (session.direction, frame is None, session.status.is_stalled, live and live.has_ended),
        }
