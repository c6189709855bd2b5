"""The current video's start frame, with its boxes, zones and calibration, and the tools that edit them."""

from enum import StrEnum

from PySide6.QtCore import QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent

from ...analysis.zones import ZoneShape
from ...formats.overlay import MEASURE_COLOUR
from .. import theme
from ..banner import format_sentence
from ..viewer.editor import ENTER_KEYS, Editor
from ..viewer.image_view import ImageView
from ..viewer.plane_editor import PlaneEditor
from ..viewer.scene_painter import ScenePainter
from ..viewer.zone_editors import DragZoneEditor, PolygonEditor, ZoneEditor
from .frame_loader import FrameLoader
from .scene_commands import RulerEditor, SceneCommands
from .setup_store import SetupStore
from .target_editor import TargetEditor

MESSAGE_MARGIN_PX = 40


class SetupTool(StrEnum):
    """The values are the buttons' labels."""

    BOXES = "Draw Boxes"
    RECTANGLE = "Rectangle"
    CIRCLE = "Circle"
    POLYGON = "Polygon"
    EDIT_ZONES = "Edit Zones"
    RULER = "Scale"
    PLANE = "Plane"


TOOL_HINTS = {
    SetupTool.BOXES: "Drag a box around each target. Enter goes to the next video.",
    SetupTool.RECTANGLE: "Drag between two opposite corners of the zone. Esc returns to the boxes.",
    SetupTool.CIRCLE: "Drag from the zone's centre to its border. Esc returns to the boxes.",
    SetupTool.POLYGON: "Click each vertex, then the first again. Backspace removes the last.",
    SetupTool.EDIT_ZONES: "Drag a zone or its handles. Enter renames it. Esc returns to the boxes.",
    SetupTool.RULER: "Drag along an object of known length. Esc returns to the boxes.",
    SetupTool.PLANE: "Click a rectangle's corners in order, or drag a corner until the grid fits.",
}


class SetupView(ImageView):
    tool_changed = Signal()

    def __init__(self, store: SetupStore, loader: FrameLoader) -> None:
        super().__init__()
        self.tool = SetupTool.BOXES
        self.target_editor = TargetEditor(store, self._get_image_size)
        self.scene_commands = commands = SceneCommands(store, self)
        self._store = store
        self._loader = loader
        self._editors: dict[SetupTool, Editor] = {
            SetupTool.BOXES: self.target_editor,
            SetupTool.RECTANGLE: DragZoneEditor(ZoneShape.RECTANGLE, commands.add_zone),
            SetupTool.CIRCLE: DragZoneEditor(ZoneShape.CIRCLE, commands.add_zone),
            SetupTool.POLYGON: PolygonEditor(commands.add_zone),
            SetupTool.EDIT_ZONES: ZoneEditor(commands),
            SetupTool.RULER: RulerEditor(commands.set_scale),
            SetupTool.PLANE: PlaneEditor(
                commands.get_plane_calibration, commands.add_plane, commands.move_plane
            ),
        }
        store.changed.connect(self.update)
        loader.changed.connect(self._show_frame)

    def set_tool(self, tool: SetupTool) -> None:
        self.tool = tool
        self.set_editor(None)
        self._show_frame()
        self.setFocus()
        self.tool_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and (self.tool is SetupTool.BOXES or self.editor is None):
            self._store.select_video(self._store.video_index + 1)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_viewport_sizes()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.get_colours().stage))
            if frame := self._loader.frame:
                self._paint_frame(painter, frame)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_shapes(ScenePainter(painter, self.viewport, self.get_mapping()))
            elif message := self._loader.error_message:
                painter.setPen(theme.get_colours().lost)
                rect = self.rect().adjusted(MESSAGE_MARGIN_PX, 0, -MESSAGE_MARGIN_PX, 0)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(rect, flags, format_sentence(message))

    def _paint_shapes(self, painter: ScenePainter) -> None:
        editor = self._editors[self.tool]
        calibration = editor.preview_calibration(self.scene_commands.get_plane_calibration())
        if calibration and calibration.plane and self.tool is SetupTool.PLANE:
            painter.draw_grid(calibration.plane, calibration.unit)
        elif calibration and calibration.plane:
            painter.draw_polyline(calibration.plane.corners, MEASURE_COLOUR, is_closed=True)
        painter.draw_zones(editor.preview_zones(self.scene_commands.get_zones()))
        self.target_editor.paint_targets(painter, has_handles=editor is self.target_editor)
        editor.paint(painter)

    def _get_image_size(self) -> tuple[int, int]:
        assert self._loader.frame
        height, width = self._loader.frame.image.shape[:2]
        return width, height

    def _update_viewport_sizes(self) -> None:
        if self._loader.frame:
            self.viewport.set_sizes(QSizeF(*self._get_image_size()), QSizeF(self.size()))

    def _show_frame(self) -> None:
        """Without a frame there is no editor, so a change of video discards the edit in progress."""
        self._update_viewport_sizes()
        editor = self._editors[self.tool] if self._loader.frame else None
        if editor is not self.editor:
            self.set_editor(editor)
        self.update()
