"""Removes credentials from the URLs in a text, before the text is displayed or stored."""

import re
from collections.abc import Iterable

MASK = "***"
PUBLIC_PARAMETERS = frozenset(
    {"action", "camera", "channel", "chn", "codec", "compression", "fps", "height", "profile", "quality"}
    | {"rate", "resolution", "size", "stream", "streamprofile", "subtype", "type", "videocodec", "width"}
)
"""The parameters that select a camera's stream. The value of any other parameter may be a credential."""

# pathlib collapses "://" to ":/", or to ":\" on Windows. A single letter is a drive, not a scheme.
_SCHEME = r"[a-z][a-z0-9+.-]{1,30}:[/\\]{1,2}"
# A password may contain unescaped whitespace, so a URL extends to the last @ before the line's next URL.
_URL = re.compile(
    rf"""(?P<scheme>{_SCHEME})
    (?P<remainder>(?:(?=[^/\\\n]*:)(?:(?!\s\S*{_SCHEME}).)*@)?\S*?)
    (?=['"]?[.,:;)]?(?:[\s\x1b]|$))""",
    re.IGNORECASE | re.VERBOSE,
)
_HOST_AND_PATH = re.compile(r"(?:\[[^]]*]|[^:/\\]*)(?::\d*)?(?P<path>[/\\].*)?", re.DOTALL)
# Some cameras take name=value in the path.
_PARAMETERS_START = re.compile(r"(?<=[?#])|(?<=[/\\;&])(?=[\w.-]+=)")


def redact_credentials(text: str, known_urls: Iterable[str] = ()) -> str:
    """`text` with each URL's `user:password@` removed, and its non-public parameter values masked.

    `known_urls` are strings that `text` may quote. Only they show where a URL ends if a parameter value
    contains whitespace. Those that contain no URL are ignored.
    """
    for url in known_urls:
        if scheme := re.search(_SCHEME, url, re.IGNORECASE):
            remainder = url[scheme.end() :]
            text = text.replace(remainder, _redact_remainder(remainder))
    return _URL.sub(lambda match: match["scheme"] + _redact_remainder(match["remainder"]), text)


def _redact_remainder(remainder: str) -> str:
    """`remainder` is the part of one URL after its scheme."""
    last_at_index = remainder.rfind("@")
    # A # before the last @ is part of the password, not the start of a fragment.
    starts = (match.start() for match in _PARAMETERS_START.finditer(remainder))
    index = next((i for i in starts if i > last_at_index or remainder[i - 1] != "#"), len(remainder))
    prefix, parameters = remainder[:index], remainder[index:]
    host_and_path = prefix.rpartition("@")[2]
    match = _HOST_AND_PATH.fullmatch(host_and_path.rstrip("?#"))
    if match is None or ("@" in parameters and ":" in prefix and not match["path"]):
        return MASK  # `host_and_path` may be a part of the password.
    return host_and_path + "&".join(map(_redact_parameter, parameters.split("&")))


def _redact_parameter(parameter: str) -> str:
    match = re.fullmatch(r"([\w.-]+)=(.+)", parameter, re.DOTALL)
    if match is None:
        return MASK if parameter else ""
    name, value = match.groups()
    is_public = name.lower() in PUBLIC_PARAMETERS and re.fullmatch(r"[\w.-]+", value)
    # Base64 padding makes a bare token look like a name.
    return parameter if is_public else f"{name}={MASK}" if value.strip("=") else MASK
