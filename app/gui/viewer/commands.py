"""The commands of the View menu."""

from functools import partial

from PySide6.QtGui import QKeySequence

from .. import theme
from ..commands.actions import Actions, Section
from ..commands.base import CommandContext, Commands
from ..state import Tool
from .canvas import Canvas
from .full_screen import FullScreenMode

Key = QKeySequence.StandardKey
ZOOM_FACTOR = 2**0.5
TRAILS = {"None": 0, "30 Frames": 30, "90 Frames": 90, "300 Frames": 300, "3,000 Frames": 3000}
THEMES: dict[str, theme.Mode] = {"System": "system", "Light": "light", "Dark": "dark"}


class ViewCommands(Commands):
    def __init__(self, context: CommandContext, canvas: Canvas, full_screen: FullScreenMode) -> None:
        self._full_screen = full_screen
        self._canvas = canvas
        super().__init__(context)

    def _add_actions(self, actions: Actions) -> None:
        state = self._state
        canvas = self._canvas
        preferences = state.preferences
        add_action = partial(actions.add_action, Section.VIEW_ZOOM, is_enabled=state.has_frame)
        add_action("Zoom In", partial(canvas.zoom, ZOOM_FACTOR), "+", "=", Key.ZoomIn)
        add_action("Zoom Out", partial(canvas.zoom, 1 / ZOOM_FACTOR), "-", Key.ZoomOut)
        actions.fit = add_action("Fit to Window", canvas.fit, "F", "Ctrl+0", icon="fit")
        add_action("Actual Size", canvas.zoom_to_actual_size, "1")

        add_toggle = partial(actions.add_toggle, Section.VIEW_OVERLAYS)
        add_toggle("Response Overlay", preferences, "heat_map", "H")
        add_toggle("Search Region", preferences, "search_area", "Shift+H")
        add_toggle("Masks", preferences, "masks", "M")
        add_toggle("Rotated Boxes", preferences, "rotated_boxes", "Shift+M")
        add_toggle("Plane Grid", preferences, "plane_grid")
        actions.show_occupancy = add_toggle("Occupancy Map", preferences, "occupancy")
        set_trail = partial(setattr, preferences, "trail_frames")
        actions.add_choices(
            Section.VIEW_OVERLAYS, "Trail", TRAILS, lambda: preferences.trail_frames, set_trail
        )
        actions.full_screen = actions.add_action(
            Section.VIEW_WINDOW,
            "Full Screen",
            self._full_screen.toggle,
            "F11",
            Key.FullScreen,
            icon="full-screen",
            is_enabled=lambda: state.session,
            is_checked=lambda: state.is_full_screen,
        )
        actions.add_choices(Section.VIEW_WINDOW, "Theme", THEMES, lambda: preferences.theme, self._set_theme)
        actions.add_action(
            Section.EDIT_MARKS,
            "Cancel or Unmark",
            self._cancel_interaction,
            "Esc",
            is_enabled=lambda: state.session,
        )

    def _set_theme(self, mode: theme.Mode) -> None:
        self._state.preferences.theme = mode
        theme.apply_theme(mode, self._parent)

    def _cancel_interaction(self) -> None:
        if self._state.tool is Tool.BOX and not self._canvas.has_gesture:
            self._full_screen.leave()
        self._canvas.cancel_gesture()
        self._state.set_tool(Tool.BOX)
        if session := self._state.session:
            session.marked_range = None
