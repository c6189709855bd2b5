"""A UDP reader on loopback."""

import socket

from support.sessions import TIMEOUT_S


class DatagramReader:
    def __init__(self, scheme="udp"):
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self.address = f"{scheme}://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()

    def read_datagram(self, timeout_s=TIMEOUT_S):
        self._socket.settimeout(timeout_s)
        return self._socket.recv(65536)

    def read_pending(self):
        datagrams = []
        try:
            while True:
                datagrams.append(self.read_datagram(timeout_s=0))
        except BlockingIOError:
            return datagrams
