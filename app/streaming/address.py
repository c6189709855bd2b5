"""The addresses that rows are sent to."""

from typing import NamedTuple
from urllib.parse import urlsplit

SCHEMES = ("udp", "osc")


class Address(NamedTuple):
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"


def parse_address(text: str) -> Address:
    """Parse udp://HOST:PORT or osc://HOST:PORT, or raise a ValueError that names the fault."""

    def create_error(fault: str) -> ValueError:
        return ValueError(f"the address {text!r} {fault}: expected udp://HOST:PORT or osc://HOST:PORT")

    try:
        parts = urlsplit(text.strip())
    except ValueError:
        raise create_error("has an invalid host") from None
    if parts.scheme not in SCHEMES:
        raise create_error(f"has the unsupported scheme {parts.scheme}" if parts.netloc else "has no scheme")
    if not parts.hostname:
        raise create_error("has no host")
    if "@" in parts.netloc or parts.path not in ("", "/") or parts.query or parts.fragment:
        raise create_error("has more than a host and a port")
    try:
        port = parts.port
    except ValueError:
        port = None
    if not port:
        raise create_error("has no port from 1 to 65535")
    return Address(parts.scheme, parts.hostname, port)
