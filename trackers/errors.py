"""Errors that callers may want to handle. Bad arguments raise ValueError."""


class WeightsUnavailable(RuntimeError):
    """A tracker's network could not be downloaded or read. Hand-crafted trackers still work."""
