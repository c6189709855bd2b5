"""The code that runs networks on a GPU, here on torch's CPU device."""

import numpy as np
import pytest
import torch

from dcftrack.trackers import Box, MultiTracker
from dcftrack.trackers.features import inference
from dcftrack.trackers.features.patch_sampler import PatchSamplerFactory, convert_colour
from dcftrack.trackers.networks import network, torch_runner
from dcftrack.trackers.networks.batch import Request
from dcftrack.trackers.networks.device_crops import crop_on_device
from support.scenes import BACKGROUND, draw_target, start_tracker

BOXES = [Box(40 + 90 * i, 60 + 40 * i, 40, 40) for i in range(3)]


def draw_frame(index):
    image = BACKGROUND
    for box in BOXES:
        image = draw_target(box.translate_by(1.7 * index, -index), image)
    return image


def use_torch_device(monkeypatch):
    """Return the list that receives the number of regions of each upload."""
    counts = []

    def count_regions(image, requests, *arguments):
        counts.append(len(requests))
        return crop_on_device(image, requests, *arguments)

    monkeypatch.setattr(network, "_loaded", dict(network._loaded))
    monkeypatch.setattr(inference, "select_device", lambda *_: "torch")
    monkeypatch.setattr(
        inference, "create_runner", lambda each, _, progress: torch_runner.TorchRunner(each, "cpu", progress)
    )
    monkeypatch.setattr(torch_runner, "crop_on_device", count_regions)
    return counts


@pytest.mark.parametrize(
    "image",
    [BACKGROUND, BACKGROUND[..., 0], BACKGROUND.astype(np.uint16) * 16, BACKGROUND[::-1, :, ::-1] / 255],
    ids=["colour", "grey", "12-bit", "strided float"],
)
def test_crops_on_the_device_match_those_on_the_cpu(image):
    frame = PatchSamplerFactory(image, BOXES[0]).create_sampler(image)
    random = np.random.default_rng(0)
    for count in (1, 1, 1, 5):
        regions = [Box(*random.uniform((-80, -80, 5, 5), (330, 250, 250, 250))) for _ in range(count)]
        requests = [Request(region, frame.intensity_range) for region in regions]
        actual = crop_on_device(image, requests, 48, torch.device("cpu")).numpy().astype(int)
        assert np.abs(actual - convert_colour(frame.extract_patches(regions, 48), to_grey=False)).max() <= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "parameters", "scale_count"),
    [("eco", {"scale": "pyramid", "pyramid_step": 1.15}, 5), ("eco-live", {}, 1)],
)
def test_all_targets_and_scales_share_one_batch(monkeypatch, name, parameters, scale_count):
    def track_group(before_updates):
        group = MultiTracker(name, **parameters)
        for box in BOXES:
            group.add(draw_frame(0), box)
        before_updates()
        return np.array([[r.box for r in group.update(draw_frame(i)).values()] for i in (1, 2, 3)])

    start_tracker(name, draw_frame(0), BOXES[0])  # It skips the test if there are no weights.
    expected = track_group(lambda: None)
    counts = use_torch_device(monkeypatch)
    assert track_group(counts.clear) == pytest.approx(expected, abs=0.1)
    assert counts == [len(BOXES) * scale_count] * 3


def test_a_full_device_raises_memory_error_and_can_be_used_again(monkeypatch):
    def run_out_of_memory(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    use_torch_device(monkeypatch)
    tracker = start_tracker("cfnet", draw_frame(0), BOXES[0])
    with monkeypatch.context() as patch:
        patch.setattr(torch_runner, "crop_on_device", run_out_of_memory)
        with pytest.raises(MemoryError, match="set the tracker's device to cpu"):
            tracker.update(draw_frame(1))
    assert tracker.update(draw_frame(1)).state == "tracked"
