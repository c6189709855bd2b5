"""The base of a feature's commands. Constructing a subclass adds the feature to the window."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from PySide6.QtWidgets import QMainWindow

from ..notifications import NotificationCenter
from ..session_bridge import SessionBridge
from ..state import AppState
from .actions import Actions


@dataclass(frozen=True)
class CommandContext:
    state: AppState
    bridge: SessionBridge
    notifications: NotificationCenter
    window: QMainWindow
    actions: Actions


class Commands(ABC):
    def __init__(self, context: CommandContext) -> None:
        """A subclass sets the attributes that its actions read before it calls this."""
        self._state = context.state
        self._bridge = context.bridge
        self._notifications = context.notifications
        self._parent = context.window
        self._add_actions(context.actions)

    @abstractmethod
    def _add_actions(self, actions: Actions) -> None:
        """Create the feature's actions in the sections of the menus."""
