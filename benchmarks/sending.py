"""The time from a tracker's result in the window to its row's arrival at a UDP reader in another process."""

import multiprocessing
import socket
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from unittest.mock import patch

import numpy as np

from dcftrack.app.streaming import DatagramSink, parse_address
from dcftrack.app.tracking.pool import TrackerPool
from dcftrack.trackers import Result
from support.datagrams import DatagramReader
from support.window import Driver

from .driving import draw_boxes, open_window, run_for, run_until, serve_stream
from .inputs import HD, SyntheticVideo
from .measurements import Baseline, Measurement, format_quantity
from .sections import Options


def measure_sending(options: Options) -> Iterator[Measurement]:
    video = SyntheticVideo(HD, 100)
    row_count = options.scale_count(300)
    with serve_stream(video, 30) as url, open_window(options.tracker) as driver:
        driver.open(url)
        draw_boxes(driver, video)
        run_until(lambda: driver.targets[0].track.filled.sum() > 10)
        baseline = Baseline("a bare datagram", float(np.median(_time_bare_datagrams(row_count))))
        for scheme in ("udp", "osc"):
            delays_s = _time_rows(driver, scheme, row_count)
            percentile, maximum = map(format_quantity, np.percentile(delays_s, (99, 100)))
            note = f"99th percentile {percentile}, maximum {maximum}"
            yield Measurement(
                f"result to {scheme} reader, median", float(np.median(delays_s)), baseline, note
            )
        yield Measurement(f"{video}, {options.tracker}: capture to box", driver.session.status.latency_s)


def _time_rows(driver: Driver, scheme: str, row_count: int) -> np.ndarray:
    """Return the delay of each row. There is one target, so each result is one datagram."""
    result_times = []
    update = TrackerPool.update
    reader = _start_reader(scheme, row_count)

    def update_and_record(pool: TrackerPool, image: np.ndarray, time_s: float) -> dict[int, Result]:
        # Set on the playback thread, so that the first datagram belongs to the first recorded result.
        driver.state.controls.row_sink = sink
        results = update(pool, image, time_s)
        result_times.append(time.perf_counter())
        return results

    with DatagramSink(parse_address(reader.recv())) as sink:
        with patch.object(TrackerPool, "update", update_and_record):
            run_until(reader.poll)
        run_for(0.2)
        driver.state.controls.row_sink = None
    return np.subtract(reader.recv(), result_times[:row_count])


def _time_bare_datagrams(count: int) -> np.ndarray:
    reader = _start_reader("udp", count)
    address = parse_address(reader.recv())
    send_times = []
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for _ in range(count):
            run_for(0.01)
            send_times.append(time.perf_counter())
            sender.sendto(bytes(160), (address.host, address.port))
    return np.subtract(reader.recv(), send_times)


def _start_reader(scheme: str, count: int) -> Connection:
    """The connection delivers the address of the reader, then the arrival times of `count` datagrams."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    context.Process(target=_read_datagrams, args=(sender, scheme, count), daemon=True).start()
    run_until(receiver.poll)
    return receiver


def _read_datagrams(connection: Connection, scheme: str, count: int) -> None:
    arrival_times = []
    with DatagramReader(scheme) as reader:
        connection.send(reader.address)
        for _ in range(count):
            reader.read_datagram()
            arrival_times.append(time.perf_counter())  # This clock is shared by all processes.
    connection.send(arrival_times)
