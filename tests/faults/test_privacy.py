import os
import subprocess
import sys
from pathlib import Path

PRINT_SETTING_SCRIPT = """
import os, sys, main

def print_setting(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(print_setting)
import dcftrack.trackers.networks.onnx_runner
"""


def test_onnx_runtime_telemetry_is_disabled_before_import():
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    command = [sys.executable, "-c", PRINT_SETTING_SCRIPT]
    assert (
        subprocess.check_output(command, cwd=Path(__file__).parents[2], env=environment, text=True) == "1\n"
    )
