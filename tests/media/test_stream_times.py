import time

import numpy as np
import pytest

from dcftrack.app.media import capture, open_source
from dcftrack.app.media.stream_clock import StreamClock
from support.mjpeg import MjpegServer
from support.timestamped_streams import CLOCK_RATE, FPS, MpegTsServer, RtspServer
from support.videos import draw_numbered_image, read_frame_number


@pytest.fixture
def capture_frames(monkeypatch):
    """Returns the source, and the numbers and times of all its frames, including those that are dropped."""
    rows = []
    create_frame = capture.Frame

    def record_frame(index, time, image):
        rows.append((read_frame_number(image), time))
        return create_frame(index, time, image)

    def read_frames(url, frame_count):
        deadline = time.monotonic() + 60
        with open_source(url) as live:
            while len(rows) < frame_count:
                assert time.monotonic() < deadline
                live.newest()
        return live, *np.transpose(rows[:frame_count])

    monkeypatch.setattr(capture, "Frame", record_frame)
    monkeypatch.setattr(capture, "RECONNECT_DELAY_S", 0.05)
    return read_frames


# FFmpeg probes the first 5 s of MPEG-TS before it returns a frame.
@pytest.mark.parametrize(("server_class", "burst_length"), [(RtspServer, 25), (MpegTsServer, 130)])
def test_times_are_capture_times_in_the_initial_burst_and_after_a_reconnect(
    capture_frames, server_class, burst_length
):
    frame_limit = burst_length + 30
    with server_class(burst_length, frame_limit) as server:
        live, numbers, times = capture_frames(server.url, frame_limit + 8)
    (gap_index,) = np.flatnonzero(np.diff(numbers) != 1)
    errors = np.diff(times) - np.diff(numbers) / FPS
    assert times[0] == 0 and np.abs(np.delete(errors, gap_index)).max() < 1e-6
    # Only the gap is measured by arrival times. The burst is 1 s or longer.
    assert abs(errors[gap_index]) < 0.25
    assert live.fps == pytest.approx(FPS) and "reconnected once" in live.notes[0]


def test_rtp_timestamps_that_wrap_and_jump_in_the_burst_give_capture_times(capture_frames):
    def get_timestamp(index):
        jump_s = 100 * (index >= 20) - 500 * (index >= 30)
        return 2**32 + (index - 10) * CLOCK_RATE // FPS + jump_s * CLOCK_RATE

    with RtspServer(50, 60, get_timestamp) as server:
        _, numbers, times = capture_frames(server.url, 45)
    np.testing.assert_allclose(times, numbers / FPS, atol=1e-6)


def test_mjpeg_has_arrival_times_and_not_those_of_25_fps(capture_frames):
    with MjpegServer([draw_numbered_image(number) for number in range(8)], fps=5) as server:
        _, numbers, times = capture_frames(server.url, 6)
    assert list(numbers) == list(range(6)) and np.diff(times).max() > 0.1 and np.diff(times).min() > 0


@pytest.mark.parametrize("jump_s", [0, 3600, -3600, -(2**32) / CLOCK_RATE])
@pytest.mark.parametrize("gap_s", [0, 7])
def test_a_gap_keeps_its_duration_whether_or_not_the_timestamps_jump(jump_s, gap_s):
    is_after = np.arange(200) >= 100
    expected = np.arange(200) / FPS + gap_s * is_after
    arrivals = np.maximum(expected, 1) + np.random.default_rng(0).uniform(0, 0.02, 200)
    arrivals = np.maximum.accumulate(arrivals)
    clock = StreamClock(arrivals[0], FPS)
    times = list(map(clock.convert_timestamp, 55 + expected + jump_s * is_after, arrivals, strict=True))
    np.testing.assert_allclose(times, expected, atol=0.02 if jump_s else 1e-9)


def test_constant_timestamps_give_ascending_times_that_follow_the_arrivals():
    arrivals = np.repeat(np.arange(50) / 10, 2)
    clock = StreamClock(0, 0)
    times = [clock.convert_timestamp(0, arrival) for arrival in arrivals]
    assert np.diff(times).min() > 0
    np.testing.assert_allclose(times, arrivals, atol=1e-3)
