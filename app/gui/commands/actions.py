"""The menu bar, to whose sections each feature adds its own actions."""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from functools import partial
from types import SimpleNamespace
from typing import Unpack

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu

from ..state import AppState, Tool
from .action import Action, ActionOptions, Keys


class Section(Enum):
    """The groups of menu items between separators, in order. The first word names the menu."""

    FILE_OPEN = auto()
    FILE_SAVE = auto()
    FILE_EXPORT = auto()
    FILE_CLOSE = auto()
    EDIT_HISTORY = auto()
    EDIT_TARGETS = auto()
    EDIT_MARKS = auto()
    EDIT_SPANS = auto()
    EDIT_LIMITS = auto()
    TRACK_PLAYBACK = auto()
    TRACK_AGAIN = auto()
    TRACK_STEPS = auto()
    TRACK_JUMPS = auto()
    CAMERA_SETTINGS = auto()
    CAMERA_CAPTURE = auto()
    MEASURE_CALIBRATION = auto()
    MEASURE_CAMERA = auto()
    MEASURE_ANGLES = auto()
    MEASURE_ZONES = auto()
    MEASURE_COMPARISON = auto()
    VIEW_ZOOM = auto()
    VIEW_OVERLAYS = auto()
    VIEW_WINDOW = auto()
    PANELS = auto()
    HELP = auto()


class Actions(SimpleNamespace):
    """Items appear in a section in the order of addition, and their keys in Help > Keyboard and Mouse.

    A feature assigns an action to an attribute if other widgets use it: `actions.undo = add_action(...)`.
    """

    def __init__(self, state: AppState, window: QMainWindow) -> None:
        self._state = state
        self._window = window
        self._section_ends: dict[Section, tuple[QMenu, QAction]] = {}
        menus: dict[str, QMenu] = {}
        for section in Section:
            title = section.name.partition("_")[0].capitalize()
            if title not in menus:
                menus[title] = window.menuBar().addMenu(f"&{title}")
            # Qt hides a trailing separator, and that of an empty section.
            self._section_ends[section] = menus[title], menus[title].addSeparator()

    def add_action(
        self,
        parent: Section | QMenu,
        text: str,
        callback: Callable[[], object],
        *keys: Keys,
        **options: Unpack[ActionOptions],
    ) -> Action:
        action = Action(self._state, text, callback, *keys, **options)
        self.add_items(parent, [action])
        return action

    def add_toggle(
        self, parent: Section | QMenu, text: str, owner: object, attribute: str, *keys: Keys
    ) -> Action:
        """Add a check box for a boolean `attribute` of `owner`."""
        is_on = partial(getattr, owner, attribute)
        return self.add_action(
            parent, text, lambda: setattr(owner, attribute, not is_on()), *keys, is_checked=is_on
        )

    def add_tool(self, parent: Section | QMenu, text: str, tool: Tool, *keys: Keys, icon: str = "") -> Action:
        """Add an action that switches between `tool` and the default tool."""
        state = self._state
        return self.add_action(
            parent,
            text,
            lambda: state.set_tool(Tool.BOX if state.tool is tool else tool),
            *keys,
            icon=icon,
            is_enabled=state.has_frame,
            is_checked=lambda: state.tool is tool,
        )

    def add_choices[Value](
        self,
        parent: Section | QMenu,
        title: str,
        values_by_text: Mapping[str, Value],
        get_value: Callable[[], object],
        set_value: Callable[[Value], object],
        is_enabled: Callable[[], object] = lambda: True,
    ) -> QMenu:
        """Add a submenu of mutually exclusive values."""
        menu = self.add_submenu(parent, title)
        for text, value in values_by_text.items():
            is_checked = partial(lambda value: get_value() == value, value)
            self.add_action(
                menu, text, partial(set_value, value), is_enabled=is_enabled, is_checked=is_checked
            )
        return menu

    def add_submenu(self, parent: Section | QMenu, title: str) -> QMenu:
        menu = QMenu(title, self._window)
        self.add_items(parent, [menu])
        return menu

    def add_items(self, parent: Section | QMenu, items: Iterable[QAction | QMenu | None]) -> None:
        """Add existing actions and menus. None is a separator."""
        menu, section_end = self._section_ends[parent] if isinstance(parent, Section) else (parent, None)
        for item in items:
            action = item.menuAction() if isinstance(item, QMenu) else item or QAction(menu)
            action.setSeparator(item is None)
            if section_end:
                menu.insertAction(section_end, action)
            else:
                menu.addAction(action)
            if action.shortcuts():
                self._window.addAction(action)  # So that its keys work while the menu bar is hidden.
