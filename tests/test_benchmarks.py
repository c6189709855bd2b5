import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

from benchmarks.measurements import Baseline, Measurement, print_largest_ratios
from benchmarks.sections import SECTIONS


def test_every_section_still_imports():
    assert all(callable(resolve_name(f"benchmarks.{section.function}")) for section in SECTIONS.values())


def test_ratios_are_ranked_across_sections(capsys):
    baseline = Baseline("reference", 0.002)
    print_largest_ratios(
        {
            "a": [Measurement("slower", 0.003, baseline), Measurement("faster", 0.001, baseline)],
            "b": [Measurement("slowest", 2, baseline)],
        }
    )
    ranked = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()[2:]]
    assert ranked == ["b slowest 2 s 1000.00 x 2 ms reference", "a slower 3 ms 1.50 x 2 ms reference"]


@pytest.mark.slow
def test_the_command_runs_a_section():
    command = [sys.executable, "-m", "benchmarks", "trackers", "--quick", "--tracker", "mosse"]
    assert "mosse on cpu, per frame" in subprocess.check_output(
        command, cwd=Path(__file__).parents[1], text=True
    )
