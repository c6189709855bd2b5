"""Networks on the CPU: exported to ONNX once, cached, and run by ONNX Runtime, which starts without torch."""

import hashlib
import io
import json
import os
import warnings
from dataclasses import astuple
from pathlib import Path

import numpy as np
import onnxruntime
from platformdirs import user_cache_path

from ..progress import ProgressCallback
from ..runtime.cache_files import read_cache_file, write_cache_file
from ..runtime.cores import get_thread_limit
from .map_shape import MapShape
from .network import Network

EXPORT_VERSION = 6
"""Part of each cached file's name. Raise it when the exported graphs change."""
MAX_SINGLE_THREAD_BYTES = 2_000_000
"""A smaller model gains nothing from threads, and runs on one core concurrently with the filters."""
MAX_THREAD_COUNT = 8
LOG_LEVEL_FATAL = 4


class OnnxRunner:
    """Safe to use from several threads. Weights that are still being trained need no `use_cache`."""

    def __init__(self, network: Network, progress: ProgressCallback, use_cache: bool = True) -> None:
        content = (_export_through_cache if use_cache else _export_network)(network, progress)
        header, _, model = content.partition(b"\n")
        self.shapes = tuple(MapShape(*shape) for shape in json.loads(header))
        self._session = _create_session(model)
        self._input_names = [each.name for each in self._session.get_inputs()]

    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """Return the network's outputs for stacked inputs, with the batch as their first axis."""
        # One input at a time stays in the cache, and lets the graph be optimised for one shape.
        outputs = [
            self._session.run(
                None, {name: item[None] for name, item in zip(self._input_names, items, strict=True)}
            )
            for items in zip(*inputs, strict=True)
        ]
        return outputs[0] if len(outputs) == 1 else list(map(np.concatenate, zip(*outputs, strict=True)))


def get_cache_directory() -> Path:
    return Path(os.environ.get("DCFTRACK_CACHE") or user_cache_path("dcftrack")) / "networks"


def _create_session(model: bytes) -> onnxruntime.InferenceSession:
    # Builds for Windows report through the system, and ignore the variable that this package sets.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = LOG_LEVEL_FATAL
    is_small = len(model) <= MAX_SINGLE_THREAD_BYTES
    options.intra_op_num_threads = 1 if is_small else min(get_thread_limit(), MAX_THREAD_COUNT)
    # Threads that spin between frames would take the core that the filters need.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _export_through_cache(network: Network, progress: ProgressCallback) -> bytes:
    digest = hashlib.sha256(f"{EXPORT_VERSION} {network.get_cache_key()}".encode()).hexdigest()[:24]
    file = get_cache_directory() / f"{digest}.network"
    if (content := read_cache_file(file)) is None:
        write_cache_file(file, content := _export_network(network, progress))
    return content


def _export_network(network: Network, progress: ProgressCallback) -> bytes:
    """Return a line of JSON with the maps' shapes, followed by the model."""
    progress("Preparing the network", None)
    import torch

    module, shapes = network.build_module(progress)
    examples = tuple(map(torch.from_numpy, network.create_examples()))
    names = [f"input_{index}" for index in range(len(examples))]
    with io.BytesIO() as buffer, warnings.catch_warnings(action="ignore"), torch.no_grad():
        buffer.write(json.dumps(list(map(astuple, shapes))).encode() + b"\n")
        # The tracing exporter takes a second where the newer one takes ten.
        torch.onnx.export(
            module.eval(),
            examples,
            buffer,  # type: ignore[arg-type]
            input_names=names,
            dynamic_axes={names[index]: [1] for index in network.variable_length_inputs},
            dynamo=False,
        )
        return buffer.getvalue()
