import math
import shutil
import signal

import cv2
import numpy as np
import pytest
import timm
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from dcftrack.app.evaluation import find_clips
from dcftrack.app.training import pairs
from dcftrack.app.training.config import TrainingConfig
from dcftrack.app.training.trainer import Trainer
from dcftrack.trackers import WeightsUnavailable, create
from dcftrack.trackers.configs.cfnet import Cfnet
from dcftrack.trackers.networks.learned import BUILT_IN_WEIGHTS
from support.commands import run_dcftrack
from support.videos import draw_squares, write_video

POSITIONS = [(60 + 5 * frame, 70 + 2 * frame) for frame in range(12)]
IMAGES = list(draw_squares(POSITIONS))
BACKBONE = "mobilenetv3_small_050"


def write_clip(directory, images):
    write_video(directory / "square.mp4", images)
    (directory / "square.txt").write_text("".join(f"{x + 1},{y + 1},40,40\n" for x, y in POSITIONS))
    return directory


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips"), IMAGES)


@pytest.fixture(autouse=True)
def isolated_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DCFTRACK_CACHE", str(tmp_path / "cache"))
    # Torch's threads are slow to synchronise while other processes occupy the cores.
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


def run_training(clips, *options):
    return run_dcftrack("train", clips, "--steps", 4, "--batch", 2, "--device", "cpu", *options)


def interrupt_training_at(step, clips, monkeypatch, signal_number=signal.SIGINT):
    take_step = Trainer.run_step

    def signal_and_step(trainer, crops):
        if len(trainer.losses) + 1 == step:
            signal.raise_signal(signal_number)
        take_step(trainer, crops)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "run_step", signal_and_step)
        return run_training(clips)


def measure_final_error(name, **parameters):
    tracker = create(name, **parameters)
    tracker.init(IMAGES[0], (*POSITIONS[0], 40, 40))
    return math.dist(
        [tracker.update(image) for image in IMAGES[1:4]][-1].box.centre, np.add(POSITIONS[3], 20)
    )


def test_pair_shifts_match_target_positions(tmp_path):
    compute_dot_products = [
        cv2.rectangle(np.zeros((240, 320), np.uint8), (x + 16, y + 16, 8, 8), 255, -1) for x, y in POSITIONS
    ]
    crops = pairs.read_crops(find_clips(write_clip(tmp_path, compute_dot_products))[0], Cfnet(), 128, 1)
    batch = pairs.sample_batch([crops], 128, 40, np.random.default_rng(0))
    assert np.abs(batch.shifts).max() > 0.15
    for exemplar, search, shift in zip(*batch, strict=True):
        for patch, offset in ((exemplar, 0), (search, 128 * shift)):
            moments = cv2.moments(patch[..., 0] * (patch[..., 0] > 20))
            centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
            np.testing.assert_allclose(centre, 63.5 + offset, atol=0.3)


def test_large_data_set_is_subsampled_and_still_gives_pairs(clips, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_FRAME_GAP", 2)
    crops = pairs.read_crops(find_clips(clips)[0], Cfnet(), 128, clip_count=10**6)
    assert crops.frame_indices.tolist() == [0, 6]
    assert pairs.sample_batch([crops], 128, 3, np.random.default_rng(0)).searches.shape == (3, 128, 128, 3)


@pytest.mark.parametrize("loss", ["l2", "logistic"])
def test_training_lowers_loss_on_unseen_pairs(clips, loss):
    trainer = Trainer(TrainingConfig(loss=loss, steps=20, batch=2), "cpu")
    crops = [pairs.read_crops(find_clips(clips)[0], Cfnet(), 128, 1)]
    unseen = list(map(torch.from_numpy, pairs.sample_batch(crops, 128, 8, np.random.default_rng(99))))
    before = trainer.model(*unseen).item()
    while not trainer.is_finished:
        trainer.run_step(crops)
    assert trainer.model(*unseen).item() < 0.9 * before


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_run_resumes_to_identical_weights(clips, tmp_path, monkeypatch, signal_number):
    assert run_training(clips, "-o", "uninterrupted.safetensors").status == 0
    assert interrupt_training_at(2, clips, monkeypatch, signal_number).status == 130
    assert not (tmp_path / "cfnet.safetensors").exists()
    rejected = run_training(clips, "--seed", 1)
    assert (rejected.status, "from a run with seed 0" in rejected.stderr) == (1, True)
    assert "after step 2 of 4" in run_training(clips).stderr
    assert (tmp_path / "cfnet.safetensors").read_bytes() == (
        tmp_path / "uninterrupted.safetensors"
    ).read_bytes()
    assert not list(tmp_path.glob("*.checkpoint"))


def test_cfnet_tracks_with_trained_weights(clips):
    run_training(clips)
    assert measure_final_error("cfnet", weights="cfnet.safetensors") < 1.5


def test_cfcf_tunes_a_backbone_that_ccot_and_eco_load(clips):
    torch.manual_seed(0)
    start = timm.create_model(BACKBONE)
    start(torch.randn(2, 3, 64, 64))
    save_file(start.state_dict(), "start.safetensors", {"backbone": BACKBONE})
    assert (
        run_training(clips, "--form", "cfcf", "--weights", "start.safetensors", "--layers", "8").status == 0
    )
    with safe_open("cfcf.safetensors", "pt") as stored:
        assert stored.metadata() == {"backbone": BACKBONE}
    tuned = load_file("cfcf.safetensors")
    before = start.state_dict()
    assert 0 < (tuned["conv_stem.weight"] - before["conv_stem.weight"]).abs().max() < 1e-3
    assert torch.equal(tuned["bn1.running_mean"], before["bn1.running_mean"])
    for name in ("ccot", "eco"):
        assert measure_final_error(name, weights="cfcf.safetensors", layers="4+8") < 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "notes.txt"], "already exists"),
        (["-o", "missing/out.safetensors"], "does not exist"),
        (["-o", "corrupt"], "cannot read the checkpoint"),
        (["--weights", "notes.txt"], "cannot read notes.txt"),
        (["--layers", "8"], "need --form cfcf"),
        (["--form", "cfcf", "--backbone", "no-such-net"], "timm has no backbone"),
        (["--batch", "100000"], "at most"),
        (["--learning-rate", "1e30"], "diverged"),
    ],
)
def test_invalid_input_prints_one_line_and_changes_no_file(clips, tmp_path, options, message):
    for name in ("notes.txt", "corrupt.checkpoint"):
        (tmp_path / name).write_text("mine")
    status, _, stderr = run_training(clips, *options)
    assert (status, message in stderr, stderr.count("\n")) == (1, True, 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine", "mine"]


def test_clip_with_one_box_is_rejected(clips, tmp_path):
    shutil.copy(clips / "square.mp4", tmp_path)
    (tmp_path / "square.txt").write_text("61,71,40,40\n" + "NaN,NaN,NaN,NaN\n" * 11)
    assert "fewer than two boxes" in run_training(tmp_path).stderr


def test_weights_of_another_network_are_rejected():
    save_file({"other": torch.zeros(1)}, "other.safetensors")
    with pytest.raises(WeightsUnavailable, match="does not hold the weights"):
        measure_final_error("cfnet", weights="other.safetensors")


def test_built_in_weights_are_small_and_beat_untrained_ones_on_unseen_clips(shared_clips):
    assert BUILT_IN_WEIGHTS.stat().st_size < 1_000_000
    unseen = find_clips(*(shared_clips / f"{name}.mp4" for name in ("Crossing", "KiteSurf", "Couple")))
    crops = [pairs.read_crops(clip, Cfnet(), 128, len(unseen)) for clip in unseen]
    batch = list(map(torch.from_numpy, pairs.sample_batch(crops, 128, 32, np.random.default_rng(0))))
    trained, untrained = (
        Trainer(TrainingConfig(weights=w), "cpu").model(*batch) for w in (str(BUILT_IN_WEIGHTS), "")
    )
    assert trained < 0.9 * untrained
