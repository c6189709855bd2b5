"""Times the product through the API, the commands and the window: `python -m benchmarks --help`."""

import sys
from pathlib import Path

import main  # noqa: F401  (makes the checkout importable as dcftrack)

# The tests' video writer, stream server and window driver are reused here.
sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
