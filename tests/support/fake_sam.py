"""A stand-in for SAM's networks, which segments saturated red, and also blue if it is asked to."""

import cv2
import numpy as np

from dcftrack.trackers.features import inference
from dcftrack.trackers.networks import network as network_module
from dcftrack.trackers.sam.networks import MemoryNetwork, PromptNetwork, TrackingNetwork

RED, BLUE = (0, 0, 255), (255, 0, 0)


def install_fake_sam(monkeypatch):
    """Return the list that receives the class of the network of each call."""
    calls = []
    create_runner = inference.create_runner

    def create_fake_runner(network, *arguments):
        is_sam = isinstance(network, PromptNetwork | TrackingNetwork | MemoryNetwork)
        return FakeRunner(network, calls) if is_sam else create_runner(network, *arguments)

    monkeypatch.setattr(inference, "create_runner", create_fake_runner)
    loaded = {key: value for key, value in network_module._loaded.items() if "sam2" not in str(key)}
    monkeypatch.setattr(network_module, "_loaded", loaded)
    return calls


class FakeRunner:
    shapes = ()

    def __init__(self, network, calls):
        self._network = network
        self._calls = calls

    def run(self, *inputs):
        self._calls.append(type(self._network))
        size = self._network.input_size
        if isinstance(self._network, MemoryNetwork):
            return [np.zeros((1, (size // 16) ** 2, 64), np.float32)]
        patch = inputs[0][0].astype(int)
        pixels_by_colour = {colour: np.abs(patch - colour).max(axis=2) < 100 for colour in (RED, BLUE)}
        is_selected = {RED: True, BLUE: False}
        if isinstance(self._network, PromptNetwork):
            for (x, y), label in zip(inputs[1][0].round().astype(int), inputs[2][0], strict=True):
                for colour, pixels in pixels_by_colour.items():
                    if label < 2 and pixels[y, x]:
                        is_selected[colour] = bool(label)
        mask = sum(pixels * is_selected[colour] for colour, pixels in pixels_by_colour.items())
        coverage = cv2.resize(mask.astype(np.float32), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        outputs = (
            [20 * coverage - 10],
            [0.9],
            np.zeros((1, 256)),
            8 if mask.any() else -8,
            np.zeros((256, size // 16, size // 16)),
        )
        return [np.array([output], np.float32) for output in outputs]
