"""The resolution, frame rate and mirroring of a live source, which are remembered for each camera."""

from dataclasses import replace

from ...media import CameraMode
from .actions import Actions, Section
from .base import CommandContext, Commands
from .files import FileCommands

# OpenCV cannot list a camera's modes, so these are the common ones.
_SIZES = ((320, 240), (640, 480), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160))
_FRAME_RATES = (5, 10, 15, 24, 25, 30, 50, 60, 90, 120)


class CameraCommands(Commands):
    def __init__(self, context: CommandContext, files: FileCommands) -> None:
        self._files = files
        super().__init__(context)

    def _add_actions(self, actions: Actions) -> None:
        state = self._state
        resolutions = actions.add_choices(
            Section.CAMERA_SETTINGS,
            "&Resolution",
            {f"{width} × {height}": (width, height) for width, height in _SIZES},
            lambda: (mode := self._get_mode()) and (mode.width, mode.height),
            lambda size: self._change_mode(width=size[0], height=size[1]),
            self._can_change_mode,
        )
        frame_rates = actions.add_choices(
            Section.CAMERA_SETTINGS,
            "&Frame Rate",
            {f"{fps} fps": fps for fps in _FRAME_RATES},
            lambda: (mode := self._get_mode()) and mode.fps,
            lambda fps: self._change_mode(fps=fps),
            self._can_change_mode,
        )
        actions.camera_modes = (resolutions.menuAction(), frame_rates.menuAction())
        actions.mirror = actions.add_action(
            Section.CAMERA_SETTINGS,
            "&Mirror View",
            self._toggle_mirroring,
            "Shift+F",
            icon="mirror",
            is_enabled=lambda: state.live_session,
            is_checked=lambda: state.is_mirrored,
        )

    def _get_mode(self) -> CameraMode | None:
        session = self._state.live_session
        return session.source.requested_mode if session else None

    def _can_change_mode(self) -> bool:
        session = self._state.live_session
        return bool(session and session.source.requested_mode and not session.recorder)

    def _change_mode(self, **changes: int) -> None:
        session = self._state.live_session
        mode = self._get_mode()
        if session and mode and (new_mode := replace(mode, **changes)) != mode:
            self._files.open(session.source.location, new_mode)

    def _toggle_mirroring(self) -> None:
        state = self._state
        if session := state.live_session:
            state.preferences.change_camera(session.source, is_mirrored=not state.is_mirrored)
