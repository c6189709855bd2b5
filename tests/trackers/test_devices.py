import ctypes
import shutil
import sys
from importlib.machinery import ModuleSpec

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from dcftrack.trackers import create
from dcftrack.trackers.networks.backbone import Backbone
from dcftrack.trackers.networks.devices import select_device
from dcftrack.trackers.networks.learned import CfnetNetwork
from dcftrack.trackers.runtime import fftw
from support.scenes import BACKGROUND, start_tracker

BOX = (100, 80, 40, 40)


@pytest.fixture(autouse=True)
def clear_device_cache():
    select_device.cache_clear()
    yield
    select_device.cache_clear()


@pytest.mark.parametrize(("has_cuda", "expected"), [(True, "cuda"), (False, "cpu")])
def test_auto_selects_cuda_only_for_large_networks_and_never_mps(tmp_path, monkeypatch, has_cuda, expected):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    save_file({"layer": np.zeros(1)}, tmp_path / "tuned", {"backbone": "resnet50"})
    for network, device in [
        (Backbone("mobilenetv3_small_100.lamb_in1k", (16,), 192), "cpu"),
        (CfnetNetwork(128), "cpu"),
        (Backbone("resnet50.tv_in1k", (16,), 192), expected),
        (Backbone("mobilenetv3_small_100.lamb_in1k", (16,), 192, str(tmp_path / "tuned")), expected),
    ]:
        assert select_device("auto", network.gains_from_gpu()) == device


def test_default_tracker_does_not_import_torch_when_gpu_is_present(monkeypatch):
    start_tracker("eco-live", BACKGROUND, BOX)  # The first start exports the network, which needs torch.
    select_device.cache_clear()
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert start_tracker("eco-live", BACKGROUND, BOX).device == "cpu"


def test_cuda_error_names_torch_build_without_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    with pytest.raises(ValueError, match=r"has no CUDA.*pytorch\.org"):
        create("eco", device="cuda").init(BACKGROUND, BOX)


def test_macos_loads_the_openmp_runtime_of_torch(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "libomp.dylib").touch()
    loaded = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fftw, "find_spec", lambda name: ModuleSpec(name, None, origin=str(tmp_path / "x.py")))
    monkeypatch.setattr(ctypes, "CDLL", loaded.append)
    fftw.load_torch_openmp()
    assert loaded == [str(tmp_path / "lib" / "libomp.dylib")]
