"""Rows over UDP, as JSON or OSC, one in each datagram."""

import socket
from collections.abc import Sequence
from ipaddress import ip_address

from .address import Address
from .encoding import encode_json, encode_osc
from .rows import Row, RowSink

_ENCODERS = {"udp": encode_json, "osc": encode_osc}


class DatagramSink(RowSink):
    """Sends on the caller's thread. The socket is unconnected, so an absent reader causes no error."""

    def __init__(self, address: Address) -> None:
        """Blocks while the host is resolved, and raises ValueError if that fails."""
        self.address = address
        self.sent_count = 0
        self.error_message: str | None = None
        """Why the latest row could not be sent, if it could not."""
        self._encode_row = _ENCODERS[address.scheme]
        family, self._socket_address = _resolve_address(address)
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, True)

    def send_rows(self, rows: Sequence[Row]) -> None:
        for row in rows:
            try:
                self._socket.sendto(self._encode_row(row), self._socket_address)
            except OSError as error:
                self.dropped_count += 1
                self.error_message = error.strerror
            else:
                self.sent_count += 1
                self.error_message = None

    def close(self) -> None:
        self._socket.close()


def _resolve_address(address: Address) -> tuple[socket.AddressFamily, tuple]:
    try:
        candidates = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not a valid host name"
        raise ValueError(f"cannot resolve the host of {address}: {cause}") from None
    # Most readers listen on IPv4 only, and `localhost` often resolves to ::1 first.
    family, _, _, _, socket_address = min(candidates, key=lambda candidate: candidate[0] != socket.AF_INET)
    if ip_address(socket_address[0]).is_unspecified:
        raise ValueError(f"{address} is a listening address: use the reader's host, such as 127.0.0.1")
    return family, socket_address
