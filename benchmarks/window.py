"""The window, driven by mouse and key events."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer

from dcftrack.app.formats.project import save_project
from dcftrack.app.gui import dialogs
from dcftrack.app.gui.commands.saving import DISCARD
from dcftrack.app.media import open_clip
from dcftrack.app.model import edits
from dcftrack.app.model.ground_truth import create_ground_truth_track
from dcftrack.trackers import create
from support.commands import DCFTRACK_COMMAND
from support.window import Driver

from .driving import draw_boxes, open_every_panel, open_window, run_for, run_until, serve_stream
from .inputs import FULL_HD, HD, TINY, UHD, SyntheticVideo, create_large_document
from .measurements import DISPLAY_INTERVAL, Baseline, Measurement, format_quantity
from .sections import Options
from .timing import (
    measure_frame_baseline,
    run_process,
    time_call,
    time_mean_call,
    time_tracker,
    time_tracker_on_video,
)

FIRST_PAINT_SCRIPT = """
import os, runpy, sys
runpy.run_path(sys.argv[1])
from dcftrack.app import cli
from dcftrack.app.gui import welcome
welcome.WelcomePage.paintEvent = lambda *_: os._exit(0)
cli.main([])
"""
EMPTY_WINDOW_SCRIPT = """
import os, cv2, PySide6.QtWidgets as qt
application, window = qt.QApplication([]), qt.QWidget()
window.paintEvent = lambda _: os._exit(0)
window.show()
application.exec()
"""


def measure_clips(options: Options) -> Iterator[Measurement]:
    start, empty_window_s = (
        min(run_process(sys.executable, "-c", script, DCFTRACK_COMMAND[1]).seconds for _ in range(3))
        for script in (FIRST_PAINT_SCRIPT, EMPTY_WINDOW_SCRIPT)
    )
    yield Measurement(
        "start to first paint", start, Baseline("OpenCV and an empty Qt window", empty_window_s)
    )
    videos = [
        (SyntheticVideo(TINY, frame_count=options.scale_count(100_000), period=250), 400),
        (SyntheticVideo(HD, 60, 20), 30),
    ]
    if not options.quick:
        videos += [
            (SyntheticVideo(FULL_HD, 120, period=125, codec="HEVC"), 250),
            (SyntheticVideo(UHD, 240), 100),
        ]
    dialogs.ask_question = lambda *_: DISCARD
    with open_window(options.tracker) as driver:
        driver.dock_layout.transport.speed.setCurrentText("Fastest")
        for video, frame_count in videos:
            yield from _measure_opening_and_seeking(driver, video)
            yield from _measure_tracking(driver, video, options.tracker, options.scale_count(frame_count))


def _measure_opening_and_seeking(driver: Driver, video: SyntheticVideo) -> Iterator[Measurement]:
    path = video.video_path
    previous_session = driver.session
    frame_indices = (video.period // 2, 3 * video.period - 10, 5)
    baseline = Baseline("opening alone", time_call(lambda: open_clip(path).close()))
    opened = run_until(
        lambda: driver.session is not previous_session and driver.session.displayed_frame,
        partial(driver.window.files.open, str(path)),
    )
    yield Measurement(
        f"{video}: open {video.frame_count:,} frames",
        opened.seconds,
        baseline,
        _format_blocked(opened.max_blocked_s),
    )
    run_for(0.3)
    with open_clip(path) as clip:
        baseline = Baseline("seeking alone", time_mean_call(clip.read, frame_indices))
    yield Measurement(
        f"{video}: seek", time_mean_call(partial(_seek_to_frame, driver), frame_indices), baseline
    )


def _measure_tracking(
    driver: Driver, video: SyntheticVideo, tracker: str, frame_count: int
) -> Iterator[Measurement]:
    """Start in the middle, so that there are untracked frames in both directions."""
    session = driver.session
    name = f"{video}, {video.target_count} target(s)"
    middle_index = 5 * video.period
    baseline = measure_frame_baseline(tracker, video)
    alone = time_tracker_on_video(tracker, video.with_frame_count(video.period))
    _seek_to_frame(driver, middle_index)
    draw_boxes(driver, video)
    first = run_until(lambda: session.position > middle_index, session.play)
    start_baseline = Baseline(
        "init and update alone", video.target_count * (alone.init_s + alone.update_durations_s[0])
    )
    yield Measurement(
        f"{name}: first box to first result",
        first.seconds,
        start_baseline,
        _format_blocked(first.max_blocked_s),
    )
    for direction, label in ((1, "track"), (-1, "track backward")):
        if direction < 0:
            _seek_to_frame(driver, middle_index)
            run_until(lambda: session.position < middle_index, partial(session.play, -1))
        start = session.position
        run = run_until(lambda start=start: abs(session.position - start) >= frame_count)
        yield Measurement(
            f"{name}: {label}, per frame",
            run.seconds / abs(session.position - start),
            baseline,
            _format_blocked(run.max_blocked_s),
        )
    past_index = middle_index + frame_count * 2 // 3
    inspection = run_until(
        lambda: session.snapshot and session.snapshot.frame_index == past_index,
        partial(session.seek, past_index),
    )
    yield Measurement(f"{name}: inspect a past frame", inspection.seconds)


def measure_live(options: Options) -> Iterator[Measurement]:
    for count in (1, 4):
        video = SyntheticVideo(HD, 100, count)
        with serve_stream(video, 30) as url, open_window(options.tracker) as driver:
            driver.open(url)
            open_every_panel(driver)
            draw_boxes(driver, video)
            run_for(1.5)
            session = driver.session
            cpu_time = time.process_time()
            first = session.document.frame_count
            initial_dropped_count = session.dropped_count
            run = run_for(options.scale_count(240) / 30)
            visible_fraction = np.mean([target.track.visible[first:].mean() for target in driver.targets])
            core_count = (time.process_time() - cpu_time) / run.seconds
            processed_count = session.document.frame_count - first
            note = (
                f"{session.dropped_count - initial_dropped_count} dropped, {processed_count} processed, "
                f"{visible_fraction:.0%} with a box, {core_count:.2f} cores"
            )
            yield Measurement(
                f"{video} at 30 fps, {count} x {options.tracker}: longest block",
                run.max_blocked_s,
                DISPLAY_INTERVAL,
                note,
            )


def measure_panels(options: Options) -> Iterator[Measurement]:
    """Measure each panel separately, while a video is tracked in real time."""
    video = SyntheticVideo(HD, 90)
    with open_window(options.tracker) as driver:
        driver.open(video.video_path)
        ground_truth = create_ground_truth_track(
            np.array([video.get_boxes(frame_index)[0] for frame_index in range(video.frame_count)]),
            0,
            video.frame_count,
        )
        driver.session.edit(edits.change_settings, "", ground_truth=ground_truth)
        draw_boxes(driver, video)
        driver.dock_layout.toggle_image_only()
        run_until(lambda: driver.session.position > 10, driver.session.play)
        alone = Baseline("the image alone", _measure_drawing_time(driver, options.scale_count(45)))
        yield Measurement("no panel: the GUI thread's time per frame", alone.value)
        tracker = create(options.tracker)
        time_tracker(tracker, video.render_frames(60), video.get_boxes(0)[0])
        for panel in driver.dock_layout.panels:
            driver.dock_layout.show_dock(panel)
            run_for(0.3)
            frame_s = _measure_drawing_time(driver, options.scale_count(45))
            note = ""
            if panel.details is not None:
                inspect_s = min(time_call(tracker.inspect, panel.details) for _ in range(3))
                note = f"its inspection takes {format_quantity(inspect_s)}"
            driver.dock_layout.docks[panel].hide()
            yield Measurement(f"{panel.title}: the GUI thread's time per frame", frame_s, alone, note)


def _measure_drawing_time(driver: Driver, frame_count: int) -> float:
    start = time.thread_time()
    first = driver.session.position
    run_until(lambda: driver.session.position >= first + frame_count)
    return (time.thread_time() - start) / (driver.session.position - first)


def measure_project(options: Options) -> Iterator[Measurement]:
    path = Path("large.dcftrack").absolute()
    frame_count = options.scale_count(100_000)
    save_project(create_large_document(frame_count, options.tracker), path)
    dialogs.choose_file_to_save = lambda *_: path.with_suffix(".csv")
    with open_window(options.tracker) as driver:
        commands = driver.window.commands
        tasks = driver.state.tasks

        def measure_action(
            description: str, action: Callable[[], object], is_done: Callable[[], object]
        ) -> Measurement:
            """The panels refresh after the action, which may block the window too."""
            run = run_until(is_done, action)
            max_blocked_s = max(run.max_blocked_s, run_for(0.5).max_blocked_s)
            return Measurement(
                f"{description}: longest block",
                max_blocked_s,
                DISPLAY_INTERVAL,
                f"takes {format_quantity(run.seconds)}",
            )

        def is_written() -> bool:
            return not any(task.writes_files for task in tasks.running)

        def is_frame_displayed() -> bool:
            return (
                driver.session
                and driver.session.displayed_frame
                and driver.session.frame_index == driver.session.position
            )

        yield measure_action(
            f"open {path.stat().st_size / 1e6:.0f} MB",
            partial(driver.window.files.open, str(path)),
            is_frame_displayed,
        )
        open_every_panel(driver)
        driver.wait_until_idle(panels=True)
        yield measure_action("save", commands.save.trigger, is_written)
        yield measure_action("export CSV", commands.export_csv.trigger, is_written)
        frame_indices = np.random.default_rng(1).integers(0, frame_count, 180).tolist()
        scrubber = QTimer(interval=16)
        scrubber.timeout.connect(
            lambda: driver.session.seek(frame_indices.pop()) if frame_indices else scrubber.stop()
        )
        yield measure_action("scrub to 180 frames", scrubber.start, lambda: not frame_indices)
        _seek_to_frame(driver, frame_count // 2)
        yield measure_action("nudge a box", commands.nudges[0].trigger, lambda: driver.session.is_idle)
        yield measure_action("autosave", driver.window.autosave.save_changes, is_written)
        yield measure_action("undo", commands.undo.trigger, is_frame_displayed)
        yield measure_action(
            "next low-confidence frame", commands.next_low_confidence.trigger, is_frame_displayed
        )
        yield measure_action("play", commands.play.trigger, is_frame_displayed)


def _seek_to_frame(driver: Driver, frame_index: int) -> None:
    run_until(lambda: driver.session.frame_index == frame_index, partial(driver.session.seek, frame_index))


def _format_blocked(seconds: float) -> str:
    return f"longest block {format_quantity(seconds)}"
