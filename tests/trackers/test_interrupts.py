"""Ctrl-C during an update."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

INTERRUPT_SCRIPT = """
import copy, signal
import numpy as np
import main
from dcftrack.trackers import create, warm_up

warm_up("eco-hc")
random, tracker = np.random.default_rng(0), create("eco-hc")
image = random.integers(0, 256, (120, 160, 3), np.uint8)
tracker.init(image, (40, 40, 30, 30))
signal.signal(signal.SIGALRM, signal.default_int_handler)
interrupt_count = 0
for delay in random.uniform(1e-4, 1e-3, 100):
    running = copy.deepcopy(tracker)
    try:
        signal.setitimer(signal.ITIMER_REAL, delay)
        for _ in range(200):
            running.update(image)
    except KeyboardInterrupt:
        interrupt_count += 1
print(interrupt_count)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs a timer's signal")
@pytest.mark.slow
def test_keyboard_interrupt_propagates_from_any_point_of_update():
    command = [sys.executable, "-c", INTERRUPT_SCRIPT]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    assert int(run.stdout) > 90
