"""The menu items for saving, exporting and importing."""

from functools import partial

from PySide6.QtGui import QKeySequence

from ...formats import FORMATS
from ...formats.datasets.export import DATASET_FORMATS
from ...formats.exports import PROJECT_FORMAT
from .actions import Section
from .annotating import AnnotationCommands
from .base import CommandContext
from .saving import SaveCommands


def add_save_actions(context: CommandContext, save_commands: SaveCommands) -> None:
    state = context.state
    actions = context.actions
    add_action = partial(actions.add_action, Section.FILE_SAVE, is_enabled=state.has_frame)
    actions.save = add_action("&Save Project", save_commands.save, QKeySequence.StandardKey.Save, icon="save")
    add_action("Save Project &As…", save_commands.save_as, "Ctrl+Shift+S")
    actions.export_csv = actions.add_action(
        Section.FILE_EXPORT,
        "&Export CSV…",
        partial(save_commands.export, "csv"),
        "Ctrl+E",
        icon="export",
        is_enabled=state.has_target,
    )
    menu = actions.add_submenu(Section.FILE_EXPORT, "E&xport As")
    actions.exports = [
        actions.add_action(
            menu,
            f"{export_format.label}…",
            partial(save_commands.export, key),
            is_enabled=state.has_clip_target if export_format.needs_clip else state.has_target,
        )
        for key, export_format in FORMATS.items()
        if key not in (PROJECT_FORMAT, *DATASET_FORMATS)
    ]
    AnnotationCommands(context, save_commands)
