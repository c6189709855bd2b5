"""The base classes of the sidebar's forms."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QScrollArea, QToolButton, QVBoxLayout, QWidget

from .. import theme
from ..widgets import create_label, format_tooltip, set_style_role


class ScrollingForm(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        set_style_role(self, "surface")
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(220)
        page = set_style_role(QWidget(), "surface")
        self.column = QVBoxLayout(page)
        self.column.setContentsMargins(10, 2, 10, 10)
        self.column.setSpacing(8)
        self.setWidget(page)


class FormRows(QFormLayout):
    def __init__(self) -> None:
        super().__init__()
        self.setVerticalSpacing(5)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        self.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)

    def add_row(self, name: str, editor: QWidget, help_text: str) -> None:
        caption = create_label(name)
        caption.setBuddy(editor)
        for widget in (caption, editor):
            widget.setToolTip(format_tooltip(help_text))
        self.addRow(caption, editor)


class CollapsibleRows(QWidget):
    """Rows under a button that expands them. They start collapsed."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.rows = FormRows()
        self.rows.setContentsMargins(0, 0, 0, 0)
        self._body = QWidget()
        self._body.setLayout(self.rows)
        self.toggle = set_style_role(QToolButton(), "disclosure")
        self.toggle.setText(title)
        self.toggle.setCheckable(True)
        self.toggle.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.toggled.connect(self._set_expanded)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.toggle)
        column.addWidget(self._body)
        self._set_expanded(False)

    def _set_expanded(self, is_expanded: bool) -> None:
        self._body.setVisible(is_expanded)
        theme.set_icon(self.toggle, "collapse" if is_expanded else "expand")
