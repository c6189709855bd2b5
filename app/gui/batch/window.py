"""The batch window: the set-up page, the summary page and the controls that run the batch."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from textwrap import shorten

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from ....trackers import names, summary
from ...jobs.batch.setup import VideoSetup
from ...jobs.batch.video_results import VideoStatus
from .. import dialogs
from ..banner import format_sentence
from ..state import AppState
from ..widgets import ComboBox, StatusLabel, create_button, create_label, format_tooltip, set_style_role
from .result_store import ResultStore
from .setup_page import SetupPage
from .setup_store import SetupStore
from .setup_view import TOOL_HINTS
from .summary_page import SummaryPage

KEEP = "Keep"
REPLACE = "Track Again and Replace"
MAX_NAME_LIST_LENGTH = 400
SUMMARY_HINT = "Click a heading to sort. Double-click a row to correct it in the main window, and save it."
_SETUP_PAGE, _SUMMARY_PAGE = range(2)


class BatchWindow(QWidget):
    """It has no parent, so that the main window can be above it. Closing it only hides it."""

    project_requested = Signal(Path)

    def __init__(self, state: AppState, store: SetupStore) -> None:
        super().__init__()
        self.store = store
        self.results = results = ResultStore(state, store)
        self.setup_page = SetupPage(store, results, state.tasks)
        self.summary_page = SummaryPage(store, results)
        self.summary_page.open_requested.connect(self._open_result)
        self.setWindowTitle(f"{store.setup.list_path.parent.name} – dcftrack batch")
        pages = QStackedWidget()
        self.tabs = QTabBar()
        for title, page in (("Set-up", self.setup_page), ("Summary", self.summary_page)):
            self.tabs.addTab(title)
            pages.addWidget(page)
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        self.tracker = ComboBox()
        self.tracker.setAccessibleName("Tracker")
        for index, name in enumerate(names()):
            self.tracker.addItem(name)
            self.tracker.setItemData(index, format_tooltip(summary(name)), Qt.ItemDataRole.ToolTipRole)
        self.tracker.textActivated.connect(
            lambda name: store.edit_setup(store.setup.replace_cell("tracker", name))
        )
        self.run_button = create_button("", self._toggle_run)
        self.run_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.run_button.setMinimumWidth(150)
        self._progress_bar = QProgressBar(textVisible=False)
        self._progress_bar.setFixedWidth(140)
        self._counts = StatusLabel(align=Qt.AlignmentFlag.AlignRight)
        self._hint = StatusLabel()
        self.error = create_label(wrap=True)
        self._error_frame = set_style_role(QFrame(), "error")
        QVBoxLayout(self._error_frame).addWidget(self.error)

        header = QHBoxLayout()
        header.addWidget(self.tabs)
        header.addWidget(self._counts, 1)
        header.addSpacing(12)
        for widget in (self._progress_bar, create_label("Tracker"), self.tracker, self.run_button):
            header.addWidget(widget)
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 6, 8, 6)
        column.addLayout(header)
        column.addWidget(pages, 1)
        column.addWidget(self._error_frame)
        column.addWidget(self._hint)
        QShortcut(QKeySequence("Ctrl+W"), self, self.close)
        for signal in (
            store.changed,
            results.changed,
            results.progress_changed,
            self.tabs.currentChanged,
            self.setup_page.view.tool_changed,
        ):
            signal.connect(self._refresh)
        store.changed.emit()

    def changeEvent(self, event: QEvent) -> None:
        # Another program may have changed the job list or a project meanwhile.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.store.synchronise_file()
        super().changeEvent(event)

    def _list_pending_videos(self) -> list[VideoSetup]:
        videos = self.store.setup.videos
        return [
            video for video in videos if (result := self.results.get_result(video)) and result.pending_job
        ]

    def _refresh(self) -> None:
        setup, task = self.store.setup, self.results.run_task
        is_setup_page = self.tabs.currentIndex() == _SETUP_PAGE
        self._hint.set_text(TOOL_HINTS[self.setup_page.view.tool] if is_setup_page else SUMMARY_HINT)
        self.error.setText(self.store.error_message and format_sentence(self.store.error_message))
        self._error_frame.setVisible(bool(self.store.error_message))
        self.tracker.setCurrentIndex(self.tracker.findText(setup.tracker_name))
        self.tracker.setEnabled(task is None)
        counts = Counter(map(self.results.get_status_text, setup.videos))
        texts = [f"{counts[status]} {status}" for status in VideoStatus if counts[status]]
        self._progress_bar.setVisible(task is not None)
        if task:
            texts.append(f"{len(self.results.fractions)} remaining")
            self._progress_bar.setValue(round(100 * (task.fraction or 0)))
            self.run_button.setText("Cancelling…" if task.cancel.is_set() else "Cancel")
            self.run_button.setEnabled(not task.cancel.is_set())
        else:
            count = len(self._list_pending_videos())
            self.run_button.setText(f"Track {count} Video{'s' * (count != 1)}" if count else "Track")
            self.run_button.setEnabled(count > 0)
        self._counts.set_text("  ·  ".join(texts))

    def _toggle_run(self) -> None:
        if self.results.run_task:
            self.results.cancel_run()
        else:
            self.setup_page.view.setFocus()  # This submits a typed name or start frame.
            self.results.call_after_refresh(self._start_run)

    def _start_run(self) -> None:
        results = self.results
        if results.run_task:
            return
        batch_jobs = {}
        protected = []
        for video in self.store.setup.videos:
            if (result := results.get_result(video)) and result.pending_job:
                batch_jobs[video.location] = result.pending_job
                if result.is_protected or results.has_unsaved_changes(video):
                    protected.append(video)
        answer = self._ask_about_replacing(protected) if protected else KEEP
        for video in protected:
            batch_job = batch_jobs.pop(video.location)
            if answer == REPLACE:
                batch_jobs[video.location] = replace(batch_job, job=replace(batch_job.job, overwrite=True))
        if answer and batch_jobs:
            results.start_run(batch_jobs)
            self.tabs.setCurrentIndex(_SUMMARY_PAGE)

    def _ask_about_replacing(self, videos: list[VideoSetup]) -> str | None:
        name_list = shorten(", ".join(video.output for video in videos), MAX_NAME_LIST_LENGTH)
        detail = (
            f"These projects were corrected, or changed outside this batch: {name_list}. "
            "Tracking their videos again loses those changes. If you keep them, only the others are tracked."
        )
        return dialogs.ask_question(self, "Keep the corrected projects?", detail, [KEEP], REPLACE)

    def _open_result(self, video_index: int) -> None:
        self.store.select_video(video_index)
        path = self.store.setup.get_project_path(self.store.video)
        self.results.call_after_refresh(partial(self.project_requested.emit, path))
