import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from dcftrack.app.media import MediaError, capture, open_clip, open_source, streams
from dcftrack.app.tracking import live_frames
from support.commands import run_dcftrack
from support.loopback import LoopbackServer
from support.mjpeg import MjpegServer
from support.videos import draw_numbered_image, draw_squares, read_frame_number, write_video

IMAGES = [draw_numbered_image(number) for number in range(40)]


@pytest.fixture(autouse=True)
def shorten_reconnect_delay(monkeypatch):
    monkeypatch.setattr(capture, "RECONNECT_DELAY_S", 0.05)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


def test_a_stalled_stream_is_reconnected(monkeypatch):
    monkeypatch.setattr(streams, "STALL_TIMEOUT_MS", 300)
    with MjpegServer(IMAGES, 100) as server, open_source(server.url) as live:
        before = wait_until(live.newest)
        server.stalled.set()
        wait_until(lambda: server.connections > 1)
        live.newest(0)
        server.stalled.clear()
        after = wait_until(live.newest)
    assert after.index > before.index and after.time - before.time > 0.3
    assert "was reconnected" in live.notes[0]


def test_a_camera_that_restarts_with_another_size_is_tracked_and_recorded_throughout(tmp_path, monkeypatch):
    monkeypatch.setattr(live_frames, "STALL_TIMEOUT_S", 0.1)
    output = tmp_path / "out.csv"
    recording = tmp_path / "run.mp4"
    (image,) = draw_squares([(30, 40)])
    (moved,) = draw_squares([(36, 43)])
    options = ["--box", "30,40,40,40", "--tracker", "mosse", "--end", 60, "--record", recording, "-o", output]

    def restart_server(first):
        wait_until(lambda: recording.exists() and recording.stat().st_size > 3000)
        first.__exit__()
        time.sleep(0.4)
        return MjpegServer([moved.repeat(2, 0).repeat(2, 1)], 100, port=first.port).__enter__()

    with MjpegServer([image], 60) as first, ThreadPoolExecutor(1) as pool:
        second = pool.submit(restart_server, first)
        result = run_dcftrack("track", first.url, *options)
        second.result().__exit__()
    table = pd.read_csv(output)
    assert result.status == 0 and list(table.frame) == list(range(61)) and table.time_s.diff().max() > 0.4
    np.testing.assert_allclose(table[["x", "y"]].iloc[[1, -1]], [(30, 40), (36, 43)], atol=1)
    assert all(text in result.stderr for text in ("Waiting for", "reconnected once", "changed size"))
    with open_clip(recording) as clip:
        np.testing.assert_allclose(clip.times, table.time_s, atol=2e-6)


def test_a_reconnect_timeout_ends_the_run_and_keeps_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "RECONNECT_TIMEOUT_S", 0.3)

    class SingleConnectionServer(MjpegServer):
        def serve(self, request):
            request.send_error(503) if self.connections else super().serve(request)

    with SingleConnectionServer(draw_squares([(30, 40)]), 100, limit=10) as server:
        options = ["--box", "30,40,40,40", "--tracker", "mosse", "-o", tmp_path / "out.csv"]
        result = run_dcftrack("track", server.url, *options)
    assert result.status == 3 and "stopped sending frames" in result.stderr
    assert f"Wrote {len(pd.read_csv(tmp_path / 'out.csv'))} frame" in result.stderr


def read_last_frame_number(url):
    with open_source(url) as live, pytest.raises(MediaError, match="ended"):
        while True:
            if frame := live.newest():
                number = read_frame_number(frame.image)
    assert not any("reconnected" in note for note in live.notes)
    return number


def test_a_file_on_a_server_is_played_once(tmp_path):
    video = write_video(tmp_path / "a.mp4", IMAGES[:10], 100, container_options={"movflags": "faststart"})

    class FileServer(LoopbackServer):
        def serve(self, request):
            request.send_response(200)
            request.end_headers()
            request.wfile.write(video.read_bytes())

    with FileServer() as file_server, MjpegServer(IMAGES, 100, limit=10, replays=True) as looping_server:
        assert read_last_frame_number(file_server.address) == read_last_frame_number(looping_server.url) == 9
