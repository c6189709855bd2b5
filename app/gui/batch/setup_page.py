"""The page that steps through the videos: their list, the start frame and the sidebar."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSlider, QSpinBox, QSplitter, QVBoxLayout, QWidget

from ..tasks import TaskRunner
from ..widgets import create_button, create_label
from .frame_loader import FrameLoader
from .result_store import ResultStore
from .setup_form import SetupForm
from .setup_store import SetupStore
from .setup_view import SetupTool, SetupView
from .video_list import VideoList

SIDE_WIDTH_PX = 250


class SetupPage(QSplitter):
    def __init__(self, store: SetupStore, results: ResultStore, tasks: TaskRunner) -> None:
        super().__init__()
        self._store = store
        self.loader = loader = FrameLoader(tasks)
        self.view = view = SetupView(store, loader)
        self.form = SetupForm(store, view)
        self.video_list = VideoList(store, results)
        self._previous = create_button("Previous", lambda: self._step_video(-1))
        self._next = create_button("Next", lambda: self._step_video(1))
        self._previous.setToolTip("The previous video  (Left)")
        self._next.setToolTip("The next video  (Right, or Enter)")
        self._position = create_label()
        self._slider = QSlider(Qt.Orientation.Horizontal)
        self._slider.setTracking(False)
        self._slider.sliderMoved.connect(self._request_frame)
        self.start = QSpinBox()
        self.start.setKeyboardTracking(False)
        self.start.setMinimumWidth(80)
        self.start.lineEdit().returnPressed.connect(view.setFocus, Qt.ConnectionType.QueuedConnection)
        for control in (self._slider, self.start):
            control.setAccessibleName("Start frame")
            control.setToolTip("The frame that has the boxes, and on which tracking starts")
            control.valueChanged.connect(self._set_start)

        controls = QHBoxLayout()
        for widget in (self._previous, self._next, self._slider):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for part in (self._previous, self._next, self._position):
            controls.addWidget(part)
        controls.addSpacing(20)
        controls.addWidget(create_label("Start frame", "muted"))
        controls.addWidget(self._slider)
        controls.addWidget(self.start)
        centre = QWidget()
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(view, 1)
        column.addLayout(controls)
        for pane in (self.video_list, centre, self.form):
            self.addWidget(pane)
        # A click in any pane first submits a typed name or start frame, to the target that it is for.
        self.setFocusPolicy(view.focusPolicy())
        self.setFocusProxy(view)
        self.setChildrenCollapsible(False)
        self.setStretchFactor(1, 1)
        self.setSizes([SIDE_WIDTH_PX, 1, max(SIDE_WIDTH_PX, self.form.column.minimumSize().width() + 12)])

        standard_key = QKeySequence.StandardKey
        for keys, callback in (
            (["Left", "Up", "PgUp"], lambda: self._step_video(-1)),
            (["Right", "Down", "PgDown", "Space"], lambda: self._step_video(1)),
            (["Esc"], lambda: view.set_tool(SetupTool.BOXES)),
            (["C"], view.target_editor.copy_previous_targets),
            (["F2"], self._edit_name),
            (["Ctrl+0"], view.fit),
            (QKeySequence.keyBindings(standard_key.Undo), store.undo),
            (QKeySequence.keyBindings(standard_key.Redo), store.redo),
        ):
            shortcut = QShortcut(self)
            shortcut.setKeys(list(map(QKeySequence, keys)))
            shortcut.activated.connect(callback)
        store.changed.connect(self._request_frame)
        for signal in (store.changed, loader.changed):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._request_frame()
        self.view.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self.loader.request_frame(None)

    def _step_video(self, step: int) -> None:
        self.view.setFocus()  # This submits a typed name or start frame.
        self._store.select_video(self._store.video_index + step)

    def _edit_name(self) -> None:
        self.form.name.setFocus()
        self.form.name.selectAll()

    def _set_start(self, start: int) -> None:
        self._store.edit_setup(self._store.setup.replace_start(self._store.video, start))

    def _request_frame(self, index: int | None = None) -> None:
        """`index` defaults to the video's start frame."""
        setup, video = self._store.setup, self._store.video
        if self.isVisible():
            index = setup.get_start(video) if index is None else index
            self.loader.request_frame((setup.get_video_path(video), index))

    def _refresh(self) -> None:
        store = self._store
        video_count = len(store.setup.videos)
        self._position.setText(f"Video {store.video_index + 1} of {video_count}")
        self._previous.setEnabled(store.video_index > 0)
        self._next.setEnabled(store.video_index < video_count - 1)
        is_dragging = self._slider.isSliderDown()
        start = self._slider.sliderPosition() if is_dragging else store.setup.get_start(store.video)
        for control in (self.start,) if is_dragging else (self.start, self._slider):
            with QSignalBlocker(control):
                control.setEnabled(self.loader.frame_count > 0)
                control.setMaximum(max(self.loader.frame_count - 1, start))
                control.setValue(start)
