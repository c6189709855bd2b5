import json

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from support.datagrams import DatagramReader
from support.mjpeg import MjpegServer
from support.videos import draw_squares
from support.window import LEFT


@pytest.fixture
def start_sending(driver, monkeypatch):
    def enter_address(address):
        monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: (address, True))
        driver.window.commands.send_rows.trigger()
        driver.wait_until(lambda: driver.window.status.sending.isVisible() or driver.errors)

    return enter_address


def test_a_clip_sends_every_tracked_row_until_another_source_opens(
    driver, start_sending, sample_video, answers
):
    driver.open(sample_video.path)
    driver.draw((*sample_video.first[0], 40, 40))
    start_sending("127.0.0.1")
    assert "no scheme" in driver.errors[0]
    driver.notifications.clear()
    with DatagramReader() as reader:
        start_sending(reader.address)
        assert reader.address in driver.window.status.sending.text()
        driver.track()
        rows = list(map(json.loads, reader.read_pending()))
    assert [row["frame"] for row in rows] == list(range(1, sample_video.frames))
    assert [row["x"] for row in rows] == pytest.approx(driver.targets[0].track.boxes[1:, 0], abs=1e-4)
    answers.append("Discard")
    driver.open(sample_video.path)
    assert driver.state.controls.row_sink is None


def test_live_rows_are_sent_while_the_gui_thread_is_blocked(driver, start_sending):
    with MjpegServer(draw_squares([(60, 60)]), 60) as server, DatagramReader() as reader:
        driver.open(server.url)
        start_sending(reader.address)
        driver.draw((60, 60, 40, 40))
        rows = [json.loads(reader.read_datagram()) for _ in range(5)]
        assert [row["cx"] for row in rows] == pytest.approx([80] * 5, abs=0.5)
        assert rows[-1]["target"] == "Target 1"

        QTest.mouseClick(driver.window.status.sending, LEFT)
        reader.read_pending()
        frame_index = driver.session.frame_index
        driver.wait_until(lambda: driver.session.frame_index > frame_index + 10)
        assert reader.read_pending() == []
