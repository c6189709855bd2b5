"""Seeded walks over the window's actions, all in mid-run. DCFTRACK_WALKS sets how many."""

import os
import random
import time

import numpy as np
import pytest

from dcftrack.app.gui import dialogs
from dcftrack.app.gui.commands.action import Action
from dcftrack.app.gui.commands.saving import DISCARD
from dcftrack.app.media import open_clip
from dcftrack.app.model.track import RowSource
from dcftrack.app.session.session import Session
from support.mjpeg import MjpegServer
from support.videos import draw_squares
from support.window import PLAIN, SHIFT

SEEDS = int(os.environ.get("DCFTRACK_WALKS", "1"))
STEPS = 250
EXCLUDED_ACTIONS = (
    "Quit",
    "Keyboard and Mouse",
    "About dcftrack",
    "Show Log",
    "Change Colour",
    "Open Demo",
    "Rename Target",
    "Send Rows",
    *("System", "Light", "Dark"),
)


class RandomWalker:
    def __init__(self, driver, seed, sample_video, stream, directory):
        self.driver = driver
        self.rng = random.Random(seed)
        self.locations = [sample_video.path, sample_video.path, stream]
        self.directory = directory
        self.actions = [
            a for a in driver.window.findChildren(Action) if not a.iconText().startswith(EXCLUDED_ACTIONS)
        ]

    def step(self):
        driver = self.driver
        rng = self.rng
        if driver.session is None or rng.random() < 0.015:
            driver.open(rng.choice(self.locations))
            driver.notifications[:] = [
                notification
                for notification in driver.notifications
                if "unexpected error" in notification.text
            ]
            return
        moves = self.draw, self.draw, self.play, self.play, self.scrub, self.undo, self.switch, self.set_step
        (self.close if rng.random() < 0.01 else rng.choice([*moves, *[self.trigger] * 8]))()
        deadline = time.monotonic() + rng.choice((0, 0, 0.002, 0.02))
        driver.wait_until(lambda: time.monotonic() >= deadline)

    def draw(self):
        x, y, w, h = (self.rng.uniform(*limits) for limits in ((-20, 300), (-20, 220), (0, 60), (0, 60)))
        self.driver.draw((x, y, w, h), SHIFT if self.rng.random() < 0.2 else PLAIN)

    def play(self):
        self.driver.dock_layout.transport.speed.setCurrentText(self.rng.choice(("Fastest", "4×")))
        self.driver.press(self.rng.choice(("Space", "Space", "Shift+Space", "R", "Shift+R")))

    def scrub(self):
        self.driver.drag_on_timeline(
            self.rng.randrange(60), self.rng.randrange(60), self.rng.choice((PLAIN, SHIFT))
        )

    def undo(self):
        self.driver.press(self.rng.choice(("Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z")))

    def switch(self):
        self.driver.dock_layout.tracker.choice.textActivated.emit(
            self.rng.choice(("dcf", "mosse", "dsst", "eco-hc"))
        )

    def set_step(self):
        self.driver.dock_layout.show_dock(self.rng.choice(self.driver.dock_layout.panels))
        if not self.driver.session.is_live:
            self.driver.dock_layout.measure.frame_step.submitted.emit(self.rng.choice("11123"))

    def close(self):
        self.driver.press("Ctrl+W")

    def trigger(self):
        self.rng.choice(self.actions).trigger()

    def choose_file_to_save(self, parent, title, suggestion, other_suffixes=()):
        path = self.directory / f"{len(self.locations)}-{self.rng.random()}{suggestion.suffix}"
        return None if "overlays" in title else path


def is_fitted(document, run):
    """Whether `run` is one of the two between a pair of keyframes, whose rows are fused."""
    return any(
        run.references == ((other.anchor, other.box),) and other.references == ((run.anchor, run.box),)
        for other in document.runs.values()
    )


def assert_rows_match_replay(session):
    """No result is stale: each tracker row equals a replay of its run, unless it is fused."""
    with open_clip(session.clip.location) as clip:
        images = [frame.image for frame in clip.frames()]
    assert np.array_equal(session.displayed_frame.image, images[session.position])
    for target in session.document.targets:
        track = target.track
        by_tracker = track.filled & (track.origin == RowSource.TRACKER)
        for number in np.unique(track.rows["run"][by_tracker]):
            run, frames = (
                session.document.runs[number],
                np.flatnonzero(by_tracker & (track.rows["run"] == number)),
            )
            if is_fitted(session.document, run):
                continue
            tracker = run.tracker.create()
            tracker.init(images[run.anchor], run.box)
            for update in range(1, max(map(run.count_updates_until, frames)) + 1):
                result = tracker.update(images[run.get_update_frame(update)])
                assert (
                    run.get_update_frame(update) not in frames
                    or track.get_result(run.get_update_frame(update)) == result
                )


def assert_snapshot_matches_frame(session):
    if snapshot := session.snapshot:
        row = session.selected_target.track.get_result(session.frame_index)
        assert (snapshot.target_id, snapshot.frame_index) == (session.selected_target.id, session.frame_index)
        assert snapshot.result.box == row.box or is_fitted(session.document, snapshot.run)


def assert_undo_redo_round_trips(session):
    def state():
        return session.document.settings, [target.track.rows.tobytes() for target in session.document.targets]

    before = state()
    steps = 0
    while session.history.undo_label:
        session.undo()
        steps += 1
    for _ in range(steps):
        session.redo()
    assert state() == before


def assert_rows_match_tracker(store_rows):
    def store_and_check(session, event):
        versions = {target.id: target.track.version for target in session.document.targets}
        store_rows(session, event)
        for row in event.rows:
            target = session.document.get_target(row.target_id)
            if target and target.track.version != versions[target.id]:
                assert row.run.tracker == target.tracker

    return store_and_check


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.slow
def test_random_actions_preserve_invariants(driver, sample_video, tmp_path, monkeypatch, seed):
    with MjpegServer(draw_squares(sample_video.first), 100) as server:
        walker = RandomWalker(driver, seed, sample_video, server.url, tmp_path)
        monkeypatch.setattr(dialogs, "ask_question", lambda *_: DISCARD)
        monkeypatch.setattr(dialogs, "ask_ruler_length", lambda *_: (1.5, "m"))
        monkeypatch.setattr(dialogs, "choose_dataset_options", lambda *_: None)
        monkeypatch.setattr(dialogs, "choose_options", lambda *_: ["mosse"])
        monkeypatch.setattr(dialogs, "choose_file_to_save", walker.choose_file_to_save)
        monkeypatch.setattr(Session, "_store_rows", assert_rows_match_tracker(Session._store_rows))
        checks = 0
        for step in range(10 * STEPS):
            walker.step()
            session = driver.state.clip_session
            if (
                step % 25 == 0
                and session
                and session.clip
                and session.clip.location == str(sample_video.path)
            ):
                session.pause()
                driver.wait_until_idle(panels=True)
                if driver.session is session:
                    assert_rows_match_replay(session)
                    assert_snapshot_matches_frame(session)
                    assert_undo_redo_round_trips(session)
                    checks += 1
            if step >= STEPS and checks:
                break
        assert checks
