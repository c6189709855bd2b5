"""Saving the displayed frame as a PNG file."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSizeF
from PySide6.QtGui import QImage, QPainter

from ...formats import FormatError, write_atomically
from .. import images
from ..capture_files import reserve_capture_path
from ..commands.actions import Actions, Section
from ..commands.base import CommandContext, Commands
from ..tasks import Task
from .overlays import Overlays
from .point_cache import PointCache
from .run_totals import RunTotalsUpdater
from .viewport import Viewport


class SnapshotCommands(Commands):
    def __init__(self, context: CommandContext, totals_updater: RunTotalsUpdater) -> None:
        self._totals_updater = totals_updater
        super().__init__(context)

    def _add_actions(self, actions: Actions) -> None:
        add_action = partial(actions.add_action, Section.CAMERA_CAPTURE, is_enabled=self._state.has_frame)
        actions.snapshot = add_action(
            "Take &Snapshot", partial(self.take_snapshot, has_overlays=False), "S", icon="snapshot"
        )
        add_action("Take Snapshot with &Overlays", partial(self.take_snapshot, has_overlays=True), "Shift+S")

    def take_snapshot(self, *, has_overlays: bool) -> None:
        """The file has the frame's size. Without overlays it has the source's pixels, never mirrored."""
        state = self._state
        assert state.session and state.session.displayed_frame
        image = images.to_qimage(state.session.displayed_frame.image)
        if has_overlays:
            image = self._render_overlays(image)
        state.tasks.start_task(
            Task("Saving the snapshot", writes_files=True),
            partial(_write_snapshot, image, state.preferences.get_capture_directory()),
            lambda path: self._notifications.show_message(f"saved the snapshot {path}"),
        )

    def _render_overlays(self, frame_image: QImage) -> QImage:
        state = self._state
        assert state.session
        viewport = Viewport()
        viewport.set_sizes(QSizeF(frame_image.size()), QSizeF(frame_image.size()))
        viewport.set_mirrored(state.is_mirrored)
        image = QImage(frame_image.size(), frame_image.format())
        with QPainter(image) as painter:
            viewport.draw_image(painter, viewport.image_rect, frame_image)
            totals = self._totals_updater.totals
            overlays = Overlays(painter, viewport, state.session, state.preferences, PointCache(), totals)
            overlays.paint(None, None, None)
        return image


def _write_snapshot(image: QImage, directory: Path) -> Path:
    with (
        reserve_capture_path(directory, "snapshot", ".png") as path,
        write_atomically(path) as temporary_path,
    ):
        if not image.save(str(temporary_path)):
            raise FormatError(f"cannot write {path}: the disk may be full")
    return path
