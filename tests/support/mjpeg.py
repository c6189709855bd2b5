"""A network camera on loopback."""

import base64
import time
from itertools import count
from threading import Event

import cv2

from support.loopback import LoopbackServer


class MjpegServer(LoopbackServer):
    """Streams `images` in a loop, at `fps`, to each client of `url` inside the `with` block.

    It closes a connection after `limit` frames. The next client gets the following images, or the same
    ones if `replays` is true. It sends nothing while `stalled` is set. With `credentials`, as
    "user:password", it requires basic authentication.
    """

    def __init__(self, images, fps=30, *, limit=None, replays=False, credentials=None, port=0):
        super().__init__(port)
        self.jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]
        self.fps = fps
        self.limit = limit
        self.replays = replays
        self.credentials = credentials
        self.sent = self.connections = 0
        self.stalled = Event()
        self.url = f"{self.address}/video"

    def serve(self, request):
        expected = self.credentials and "Basic " + base64.b64encode(self.credentials.encode()).decode()
        if expected and request.headers["Authorization"] != expected:
            request.send_response(401)
            request.send_header("WWW-Authenticate", 'Basic realm="camera"')
            request.end_headers()
            return
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        self.connections += 1
        start_time = time.perf_counter()
        first_index = 0 if self.replays else self.sent
        for index in count():
            if index == self.limit or self.stopped.wait(start_time + index / self.fps - time.perf_counter()):
                return
            if not self.stalled.is_set():
                jpeg = self.jpegs[(first_index + index) % len(self.jpegs)]
                header = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                request.wfile.write(header.encode() + jpeg + b"\r\n")
                self.sent += 1
