"""Simulates a full disk."""

import sys
from contextlib import contextmanager

import pytest


@contextmanager
def limit_file_size(size):
    """Writes past `size` bytes fail, in any file of this process and of its subprocesses."""
    resource = pytest.importorskip("resource")
    previous_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.MonkeyPatch.context() as patch:
        # Python would leave truncated bytecode for the modules that it imports meanwhile.
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, previous_limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, previous_limits)


DISK_FULL_MESSAGE = "File too large"
"""The error message of a write past that limit."""
