"""Importing tracks, and exporting training sets."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from ...formats import Measurement
from ...formats.datasets.selection import DEFAULT_DATASET_OPTIONS
from ...formats.imports import read_tracks
from ...model.imported import ImportedTrack, import_tracks
from ...naming import make_unique_name
from ...session.session import Session
from .. import dialogs
from ..tasks import Task
from .actions import Actions, Section
from .base import CommandContext, Commands
from .saving import SaveCommands


class AnnotationCommands(Commands):
    def __init__(self, context: CommandContext, save_commands: SaveCommands) -> None:
        self._save_commands = save_commands
        self._format = "yolo"
        self._options = DEFAULT_DATASET_OPTIONS
        super().__init__(context)

    def _add_actions(self, actions: Actions) -> None:
        state = self._state
        add_action = partial(actions.add_action, Section.FILE_EXPORT)
        actions.export_dataset = add_action(
            "Export &Training Set…", self.export_dataset, is_enabled=state.has_clip_target
        )
        actions.import_tracks = add_action("Import Trac&ks…", self.import_tracks, is_enabled=state.has_clip)

    def export_dataset(self) -> None:
        """The dialog starts with the last export's choices, and any marked range."""
        session = self._state.clip_session
        assert session
        session.pause()
        measurement = Measurement.from_document(self._save_commands.take_snapshot(), session.clip)
        options = replace(self._options, frames=session.marked_range)
        if not (choice := dialogs.choose_dataset_options(self._parent, measurement, self._format, options)):
            return
        self._format, self._options = choice
        suggestion = self._save_commands.suggest_path(f"-{self._format}")
        directory = dialogs.choose_directory(self._parent, "Export Training Set", suggestion.parent)
        if directory and session is self._state.session:
            # A directory with content gets a new subdirectory.
            if names := [path.name for path in directory.glob("*")]:
                directory /= make_unique_name(suggestion.name, names, "{name}-{number}", ignore_case=True)
            self._save_commands.start_export(self._format, directory, dataset_options=self._options)

    def import_tracks(self) -> None:
        state = self._state
        session = state.session
        assert session
        filters = "dcftrack CSV, MOT or CVAT XML (*.csv *.txt *.xml)"
        if path := dialogs.choose_file_to_open(
            self._parent, "Import Tracks", state.dialog_directory, filters
        ):
            document = session.document
            read = partial(
                read_tracks, path, document.frame_count, (document.video.width, document.video.height)
            )
            state.tasks.start_task(
                Task(f"Reading {path.name}"), read, partial(self._add_tracks, session, path)
            )

    def _add_tracks(
        self, session: Session, path: Path, content: tuple[list[ImportedTrack], list[str]]
    ) -> None:
        if session is not self._state.session:
            return
        tracks, notes = content
        with self._bridge.edit_session():
            session.pause()
            session.edit(import_tracks, tracks, self._state.tracker)
            session.select_target(session.document.targets[-len(tracks)])
            message = f"imported {len(tracks)} track{'s' * (len(tracks) != 1)} from {path.name}"
            self._notifications.show_message(". ".join([message, *notes]))
