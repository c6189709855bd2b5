"""Light and dark colours, the style sheet, and icons that follow them."""

import tomllib
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Literal

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QAction, QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from ... import resources

Mode = Literal["system", "light", "dark"]
_RESOURCES = Path(str(files(resources)))
_ICON_PROPERTY = "themed_icon"


@dataclass(frozen=True)
class Colours:
    window: str
    panel: str
    field: str
    stage: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    selection: str
    uncertain: str
    lost: str


@cache
def _load_colours(name: str) -> Colours:
    return Colours(**tomllib.loads((_RESOURCES / "themes" / f"{name}.toml").read_text("utf-8")))


_current = _load_colours("dark")


def get_colours() -> Colours:
    return _current


def with_opacity(colour: str, opacity: float) -> QColor:
    translucent = QColor(colour)
    translucent.setAlphaF(opacity)
    return translucent


def apply_theme(mode: Mode, window: QWidget) -> None:
    global _current
    if mode == "system":
        mode = "light" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light else "dark"
    _current = _load_colours(mode)
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    template = Template((_RESOURCES / "themes" / "style.qss").read_text("utf-8"))
    style = template.substitute(asdict(_current), icons=(_RESOURCES / "icons").as_posix())
    if style == application.styleSheet():
        return
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(_create_palette(_current))
    application.setStyleSheet(style)
    owners: list[QAction | QAbstractButton] = [
        *window.findChildren(QAction),
        *window.findChildren(QAbstractButton),
    ]
    for owner in owners:
        if name := owner.property(_ICON_PROPERTY):
            owner.setIcon(_render_icon(name, _current))


def set_icon(owner: QAction | QAbstractButton, name: str) -> None:
    if owner.property(_ICON_PROPERTY) != name:
        owner.setProperty(_ICON_PROPERTY, name)
        owner.setIcon(_render_icon(name, _current))


def load_logo() -> QIcon:
    return QIcon(str(_RESOURCES / "icons" / "logo.svg"))


@cache
def _render_icon(name: str, scheme: Colours) -> QIcon:
    svg = (_RESOURCES / "icons" / f"{name}.svg").read_text("utf-8")
    renderer = QSvgRenderer(QByteArray(svg.replace("currentColor", scheme.text).encode()))
    icon = QIcon()
    for mode, opacity in ((QIcon.Mode.Normal, 1.0), (QIcon.Mode.Disabled, 0.3)):
        pixmap = QPixmap(72, 72)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setOpacity(opacity)
            renderer.render(painter)
        icon.addPixmap(pixmap, mode)
    return icon


def _create_palette(scheme: Colours) -> QPalette:
    palette = QPalette(QColor(scheme.field), QColor(scheme.window))
    role = QPalette.ColorRole
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for colour, roles in (
        (scheme.text, texts),
        (scheme.panel, (role.Base,)),
        (scheme.field, (role.AlternateBase, role.ToolTipBase)),
        (scheme.muted, (role.PlaceholderText,)),
        (scheme.accent, (role.Highlight, role.Link)),
        ("white", (role.HighlightedText,)),
    ):
        for colour_role in roles:
            palette.setColor(colour_role, QColor(colour))
    for colour_role in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, colour_role, QColor(scheme.faint))
    return palette
