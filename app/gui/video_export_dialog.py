"""The dialog that sets and previews a video export."""

from PySide6.QtCore import QRect, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QPlainTextEdit,
    QSlider,
    QWidget,
)

from ..effects.options import VideoOptions
from ..formats import Measurement
from . import theme
from .banner import format_sentence
from .images import to_qimage
from .video_options_form import VideoOptionsForm
from .video_preview import PreviewFrame, PreviewRenderer
from .widgets import StatusLabel, create_icon_button, set_style_role

POLL_INTERVAL_MS = 10
NOTES_LINE_COUNT = 3


class _ImageView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.setMinimumSize(320, 180)
        set_style_role(self, "surface")

    def paintEvent(self, event: QPaintEvent) -> None:
        rect = QRect()
        rect.setSize(self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        rect.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(rect, self.image)


class VideoExportDialog(QDialog):
    def __init__(self, parent: QWidget, measurement: Measurement, options: VideoOptions, frame: int) -> None:
        super().__init__(parent)
        assert measurement.clip
        self.setWindowTitle("Export Video")
        self.renderer = PreviewRenderer(measurement)
        self.displayed: PreviewFrame | None = None
        self.is_playing = False
        self.form = VideoOptionsForm(options, measurement.names, len(measurement.clip), measurement.has_masks)
        self.form.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 38)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(measurement.clip) - 1)
        self.slider.setAccessibleName("Preview frame")
        self.slider.setValue(frame)
        self.play_button = create_icon_button("play", "Play or pause", self._toggle_playback)
        self.play_button.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.notes = QPlainTextEdit(readOnly=True)
        self.notes.setFixedHeight((NOTES_LINE_COUNT + 1) * self.fontMetrics().lineSpacing())
        self.notes.hide()
        self._view = _ImageView()
        self._status = StatusLabel(width=26, align=Qt.AlignmentFlag.AlignRight)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.export_button = buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.export_button.setDefault(True)

        transport = QHBoxLayout()
        transport.addWidget(self.play_button)
        transport.addWidget(self.slider, 1)
        transport.addWidget(self._status)
        grid = QGridLayout(self)
        grid.setContentsMargins(16, 16, 16, 14)
        grid.setHorizontalSpacing(16)
        grid.addWidget(self._view, 0, 0)
        grid.addLayout(transport, 1, 0)
        grid.addWidget(self.form, 0, 1, 2, 1)
        grid.addWidget(self.notes, 2, 0, 1, 2)
        grid.addWidget(buttons, 3, 0, 1, 2)
        grid.setRowStretch(0, 1)
        self.resize(1000, 560)
        self.play_button.setFocus()

        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.form.changed.connect(self._apply_options)
        self.slider.valueChanged.connect(self._pause)
        self.slider.sliderPressed.connect(self._pause)
        self._timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._timer.timeout.connect(self._poll_renderer)
        self._timer.start()
        self._apply_options()

    def done(self, result: int) -> None:
        self._timer.stop()
        self.renderer.close()
        super().done(result)

    def _apply_options(self) -> None:
        options = self.form.get_options()
        assert options.frames
        with QSignalBlocker(self.slider):
            self.slider.setRange(options.frames[0], options.frames[-1])
        self._request_preview(self.is_playing)

    def _pause(self) -> None:
        self._request_preview(is_playing=False)

    def _toggle_playback(self) -> None:
        if not self.is_playing and self.slider.value() == self.slider.maximum():
            self.slider.setValue(self.slider.minimum())
        self._request_preview(not self.is_playing)

    def _request_preview(self, is_playing: bool) -> None:
        self._set_playing(is_playing)
        first = self.slider.value()
        last = self.slider.maximum() if is_playing else first
        self.renderer.request_frames(self.form.get_options(), range(first, last + 1))

    def _set_playing(self, is_playing: bool) -> None:
        self.is_playing = is_playing
        theme.set_icon(self.play_button, "pause" if is_playing else "play")

    def _poll_renderer(self) -> None:
        is_idle = self.renderer.is_idle  # Read first, so that `latest` is then final.
        latest = self.renderer.latest
        if latest and latest is not self.displayed:
            self._display_frame(latest)
        if is_idle and self.is_playing:
            self._set_playing(False)

    def _display_frame(self, frame: PreviewFrame) -> None:
        if self.displayed is None or frame.notes != self.displayed.notes:
            self.notes.setPlainText("\n".join(map(format_sentence, frame.notes)))
            self.notes.setVisible(bool(frame.notes))
        self.displayed = frame
        self.export_button.setEnabled(frame.image is not None)
        self._view.image = QImage() if frame.image is None else to_qimage(frame.image)
        self._view.update()
        width, height = frame.output_size
        self._status.set_text("" if frame.image is None else f"Frame {frame.index}  ·  {width}×{height}")
        if self.is_playing and frame.image is not None:
            with QSignalBlocker(self.slider):
                self.slider.setValue(frame.index)
