"""Loopback cameras whose frames have timestamps: MPEG-TS over HTTP, and H.264 over RTSP."""

import io
import re
import struct
import time
from contextlib import suppress
from fractions import Fraction
from socketserver import StreamRequestHandler

import av

from support.loopback import LoopbackServer
from support.videos import draw_numbered_image

FPS = 25
CLOCK_RATE = 90_000
FRAME_COUNT = 1000


class TimestampedServer(LoopbackServer):
    """Frame N shows the number N, and is captured N / FPS seconds after the first connection's first frame.

    A connection starts with a burst of the `burst_length` frames that were captured last, and is closed
    after `frame_limit` frames. `get_timestamp(N)` is in ticks of CLOCK_RATE.
    """

    def __init__(self, burst_length, frame_limit, get_timestamp=lambda index: index * CLOCK_RATE // FPS):
        super().__init__()
        self.burst_length = burst_length
        self.frame_limit = frame_limit
        self.get_timestamp = get_timestamp
        self._start_time = None

    def generate_frames(self):
        """Yields each frame with its `pts` set, at the time to send it."""
        self._start_time = self._start_time or time.perf_counter() - self.burst_length / FPS
        first_index = round((time.perf_counter() - self._start_time) * FPS) - self.burst_length
        for index in range(first_index, min(first_index + self.frame_limit, FRAME_COUNT)):
            frame = av.VideoFrame.from_ndarray(draw_numbered_image(index), "bgr24").reformat(format="yuv420p")
            frame.pts, frame.time_base = self.get_timestamp(index), Fraction(1, CLOCK_RATE)
            if self.stopped.wait(self._start_time + index / FPS - time.perf_counter()):
                return
            yield frame


def configure_encoder(encoder):
    encoder.width, encoder.height, encoder.pix_fmt = 160, 96, "yuv420p"
    encoder.time_base, encoder.framerate = Fraction(1, CLOCK_RATE), Fraction(FPS)
    encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "threads": "1", "qp": "30"}
    return encoder


class MpegTsServer(TimestampedServer):
    @property
    def url(self):
        return f"{self.address}/video"

    def serve(self, request):
        request.send_response(200)
        request.end_headers()
        buffer = io.BytesIO()
        with av.open(buffer, "w", "mpegts", container_options={"flush_packets": "1"}) as container:
            stream = container.add_stream("libx264", FPS)
            configure_encoder(stream.codec_context)
            for frame in self.generate_frames():
                offset = buffer.tell()
                container.mux(stream.encode(frame))
                request.wfile.write(buffer.getvalue()[offset:])


class RtspHandler(StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            self.server.serve(self)


class RtspServer(TimestampedServer):
    """RTP is interleaved in the RTSP connection, with one NAL unit in each packet."""

    SDP = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"

    handler_class = RtspHandler

    @property
    def url(self):
        return f"rtsp://127.0.0.1:{self.port}/video"

    def serve(self, request):
        method = None
        while method != "PLAY":
            headers = b"".join(iter(lambda: request.rfile.readline().strip(b"\r\n"), b"")).decode()
            if not headers:
                return
            method = headers.split()[0]
            sequence_number = re.search(r"CSeq: (\d+)", headers)[1]
            body = self.SDP if method == "DESCRIBE" else ""
            request.wfile.write(
                f"RTSP/1.0 200 OK\r\nCSeq: {sequence_number}\r\nSession: 1\r\n"
                f"Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
        self._send_packets(request.wfile)

    def _send_packets(self, connection):
        encoder = configure_encoder(av.CodecContext.create("libx264", "w"))
        packet_count = 0
        for index, frame in enumerate(self.generate_frames()):
            # The encoder needs ascending timestamps, and the RTP header may have any.
            timestamp = frame.pts % 2**32
            frame.pts = index * CLOCK_RATE // FPS
            (packet,) = encoder.encode(frame)
            units = re.split(b"\0?\0\0\1", bytes(packet))[1:]
            for unit in units:
                marker = 128 * (unit is units[-1])
                packet_count += 1
                header = struct.pack(">BBHII", 128, marker | 96, packet_count, timestamp, 1)
                connection.write(struct.pack(">cBH", b"$", 0, len(header + unit)) + header + unit)
