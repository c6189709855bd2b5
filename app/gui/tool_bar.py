"""The tool bar."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from . import theme
from .commands.actions import Actions


def create_tool_bar(actions: Actions, cameras: QMenu) -> QToolBar:
    bar = QToolBar("Tools", movable=False, iconSize=QSize(18, 18))
    bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    bar.toggleViewAction().setVisible(False)
    camera = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    camera.setText("Camera")
    camera.setToolButtonStyle(bar.toolButtonStyle())
    camera.setIconSize(bar.iconSize())
    camera.setMenu(cameras)
    theme.set_icon(camera, "camera")
    spacer = QWidget()
    spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    short_labels = {
        actions.open: "Open",
        actions.undo: "Undo",
        actions.redo: "Redo",
        actions.select_object: "Select",
        actions.compare: "Compare",
        actions.save: "Save",
    }
    for action, text in short_labels.items():
        action.setIconText(text)
    tools = actions.new_target, actions.select_object, actions.calibrate, actions.compare
    for item in (
        actions.open,
        camera,
        None,
        actions.undo,
        actions.redo,
        None,
        *tools,
        spacer,
        actions.save,
        actions.export_csv,
    ):
        if item is None:
            bar.addSeparator()
        elif isinstance(item, QAction):
            bar.addAction(item)
        else:
            bar.addWidget(item)
    return bar
