import csv
import io
import json
import os
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dcftrack.app.formats import Measurement, Trajectory, export
from dcftrack.app.media import Frame
from dcftrack.app.model.track import RowSource, Track
from dcftrack.app.streaming import DatagramSink, PipeSink, create_rows, parse_address, pipe
from dcftrack.trackers import Box, Mask, Result, RotatedBox, State
from support.datagrams import DatagramReader

TRACKED = Result(Box(10.5, 20.25, 30, 40), 0.75, State.TRACKED)
LOST = Result(Box(1, 2, 3, 4), 0.125, State.LOST)
MASK = Mask(np.ones((4, 6), bool), 12, 22, (320, 240))
MASKED = Result(TRACKED.box, 0.75, State.TRACKED, MASK, RotatedBox(15, 24, 6, 4, 10), 10.0)


def make_rows(frame_index, result=TRACKED, name="Maus"):
    return create_rows(Frame(frame_index, frame_index / 4, None), [(name, result)])


@pytest.mark.parametrize("result", [TRACKED, MASKED])
def test_csv_equals_the_export(tmp_path, result):
    name = '=Größe, "1"'
    has_masks = result is MASKED
    track = Track(3)
    with PipeSink((tmp_path / "streamed.csv").open("wb"), "csv", has_masks=has_masks) as sink:
        for index, row_result in enumerate([result, result, LOST]):
            track.set_result(index, row_result, RowSource.TRACKER if index else RowSource.KEYFRAME)
            frame = Frame(index, index / 30, None)
            sink.send_rows(create_rows(frame, [(name, row_result)], is_keyframe=index == 0))
    measurement = Measurement([Trajectory(name, track, "#ffffff")], np.arange(3) / 30, (320, 240), "clip")
    export(measurement, tmp_path / "exported.csv", "csv")
    streamed, exported = (
        list(csv.reader(io.StringIO((tmp_path / file_name).read_text("utf-8"))))
        for file_name in ("streamed.csv", "exported.csv")
    )
    assert streamed == exported


def test_json_over_udp_has_the_columns_and_null_when_lost():
    with DatagramReader() as reader, DatagramSink(parse_address(f" UDP://localhost:{reader.port}/")) as sink:
        sink.send_rows(make_rows(2, name='=Größe\n"1"') + make_rows(3, LOST, "invalid \udcff"))
        tracked, lost = (json.loads(reader.read_datagram()) for _ in range(2))
    assert tracked == {
        **{"frame": 2, "time_s": 0.5, "target": '=Größe\n"1"', "x": 10.5, "y": 20.25, "w": 30, "h": 40},
        **{"cx": 25.5, "cy": 40.25, "confidence": 0.75, "state": "tracked", "source": "tracker"},
    }
    assert lost.keys() == tracked.keys()
    assert (lost["state"], lost["x"], lost["cy"], lost["target"]) == ("lost", None, None, "invalid ?")


def test_osc_messages_follow_the_specification():
    with DatagramReader("osc") as reader, DatagramSink(parse_address(reader.address)) as sink:
        sink.send_rows(make_rows(2) + make_rows(3, LOST))
        tracked, lost = reader.read_datagram(), reader.read_datagram()
    arguments = 2, 0.5, b"Maus", 10.5, 20.25, 30, 40, 25.5, 40.25, 0.75, b"tracked"
    assert tracked == struct.pack(">16s16sif8s7f8s", b"/dcftrack/box", b",ifsfffffffs", *arguments)
    assert lost == struct.pack(">16s8sif8sf", b"/dcftrack/lost", b",ifsf", 3, 0.75, b"Maus", 0.125)


def test_a_udp_reader_that_never_reads_or_has_exited_causes_no_error():
    with DatagramReader() as reader:
        sink = DatagramSink(parse_address(reader.address))
        sink.send_rows(make_rows(0) * 2000)
    with sink:
        sink.send_rows(make_rows(1) * 10)
    assert sink.sent_count + sink.dropped_count == 2010
    assert sink.error_message is None


def test_a_failed_send_is_counted_and_later_rows_are_sent():
    with DatagramReader() as reader, DatagramSink(parse_address(reader.address)) as sink:
        sink.send_rows(make_rows(0, name="x" * 70_000))
        assert sink.error_message
        sink.send_rows(make_rows(1))
        assert json.loads(reader.read_datagram())["frame"] == 1
    assert (sink.sent_count, sink.dropped_count, sink.error_message) == (1, 1, None)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "no scheme"),
        ("localhost:9000", "no scheme"),
        ("tcp://127.0.0.1:9000", "unsupported scheme tcp"),
        ("udp://:9000", "no host"),
        ("udp://[::1:9000", "invalid host"),
        *((f"udp://127.0.0.1{port}", "no port") for port in ("", ":0", ":65536", ":x")),
        ("osc://127.0.0.1:9000/path", "more than a host and a port"),
    ],
)
def test_an_invalid_address_is_rejected(text, fault):
    with pytest.raises(ValueError, match=f"{fault}.*expected udp://HOST:PORT"):
        parse_address(text)


def test_an_ipv6_address_round_trips():
    assert str(parse_address("osc://[::1]:9000")) == "osc://[::1]:9000"


def test_an_unresolvable_or_listening_host_is_rejected(monkeypatch):
    def resolve_host(host, port, **_):
        if host == "unknown":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_DGRAM, 0, "", ("0.0.0.0", port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve_host)
    with pytest.raises(ValueError, match=r"cannot resolve .*unknown:9000: Name or service"):
        DatagramSink(parse_address("udp://unknown:9000"))
    with pytest.raises(ValueError, match="listening address"):
        DatagramSink(parse_address("udp://wildcard:9000"))


@pytest.mark.parametrize("max_pending_rows", [100, 10_000])
def test_a_blocked_pipe_does_not_block_the_sender(monkeypatch, max_pending_rows):
    monkeypatch.setattr(pipe, "MAX_PENDING_ROWS", max_pending_rows)
    read_descriptor, write_descriptor = os.pipe()
    with (
        os.fdopen(read_descriptor, "rb") as reader,
        PipeSink(os.fdopen(write_descriptor, "wb"), "jsonl") as sink,
    ):
        for index in range(3000):  # Several times the capacity of a pipe.
            sink.send_rows(make_rows(index))
        frames = [json.loads(reader.readline())["frame"] for _ in range(3000 - sink.dropped_count)]
    assert frames == sorted(set(frames))
    assert frames[-1] == 2999
    assert (sink.dropped_count > 0) == (max_pending_rows < 3000)


def test_a_closed_standard_output_raises_broken_pipe_and_prints_nothing():
    program = """
from dcftrack.app.streaming import open_standard_output
try:
    with open_standard_output("jsonl") as sink:
        sink.send_rows([{"frame": 0}])
        input()
        while True:
            sink.send_rows([{"frame": 1}])
except BrokenPipeError:
    raise SystemExit(7)
"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", f"import main{program}"], **pipes) as process:
        assert json.loads(process.stdout.readline())["frame"] == 0
        process.stdout.close()
        process.stdin.write(b"\n")
        process.stdin.flush()
        assert process.stderr.read() == b""
    assert process.returncode == 7


def test_a_lossless_pipe_waits_for_its_reader(monkeypatch):
    monkeypatch.setattr(pipe, "MAX_PENDING_ROWS", 10)
    read_descriptor, write_descriptor = os.pipe()
    with os.fdopen(read_descriptor, "rb") as reader, ThreadPoolExecutor(1) as executor:
        lines = executor.submit(list, reader)
        with PipeSink(os.fdopen(write_descriptor, "wb"), "jsonl", is_lossless=True) as sink:
            for index in range(1000):
                sink.send_rows(make_rows(index))
        assert [json.loads(line)["frame"] for line in lines.result()] == list(range(1000))
