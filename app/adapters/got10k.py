"""A tracker for the got10k toolkit."""

import hashlib
import re
from typing import Any

import numpy as np
from got10k.trackers import Tracker

from ...trackers import DEFAULT_TRACKER, create
from ...trackers.parameters import Value
from ..formats.boxes import ONE_BASED_OFFSET


class Got10kTracker(Tracker):
    """The toolkit passes PIL images, and boxes in 1-based pixel coordinates."""

    def __init__(self, name: str = DEFAULT_TRACKER, **parameters: Value) -> None:
        # The name includes the parameters, as the toolkit skips a run that has results under that name.
        settings = (f"{key}={_encode_value(value)}" for key, value in sorted(parameters.items()))
        super().__init__("-".join(["dcftrack", name, *settings]), is_deterministic=True)
        self._tracker = create(name, **parameters)

    def init(self, image: Any, box: Any) -> None:
        self._tracker.init(_convert_to_bgr(image), np.subtract(box, ONE_BASED_OFFSET))

    def update(self, image: Any) -> np.ndarray:
        return np.add(self._tracker.update(_convert_to_bgr(image)).box, ONE_BASED_OFFSET)


def _encode_value(value: Value) -> str:
    """Return text for a directory name, valid on every platform and unique even if case is ignored."""
    text = str(value)
    if not isinstance(value, str) or re.fullmatch(r"[a-z0-9_.-]{0,39}[a-z0-9]", text):
        return text
    digest = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:10]
    return f"{re.sub(r'[^A-Za-z0-9.-]+', '_', text)[-40:]}~{digest}"


def _convert_to_bgr(image: Any) -> np.ndarray:
    return np.frombuffer(image.convert("RGB").tobytes("raw", "BGR"), np.uint8).reshape(*image.size[::-1], 3)
