"""The box head: its maps, its synthetic clips and its training."""

import cv2
import msgspec
import numpy as np
import pytest
import torch

from dcftrack.app.evaluation.clips import find_clips
from dcftrack.app.training.box_head.__main__ import main
from dcftrack.app.training.box_head.crops import extract_crops
from dcftrack.app.training.box_head.examples import generate_examples
from dcftrack.app.training.box_head.replay_buffer import ReplayBuffer
from dcftrack.app.training.box_head.scenes import Scene
from dcftrack.app.training.box_head.sources import decode_image, load_sources
from dcftrack.app.training.box_head.trainer import OrthogonalMomentum, compute_losses, load_backbone
from dcftrack.trackers import Box, WeightsUnavailable
from dcftrack.trackers.box_estimation.box_head import BoxHead
from dcftrack.trackers.box_estimation.box_head_runner import BUILT_IN_WEIGHTS, BoxHeadRunner
from dcftrack.trackers.box_estimation.score_maps import FINE_SIZE, Segmentation
from dcftrack.trackers.features.region_features import _add_interpolated
from support.scenes import BACKGROUND, generate_texture, handle_missing_weights


def segment_red(image, box):
    return image[..., 2].astype(int) - image[..., 0] > 150


@pytest.fixture(scope="module")
def directories(tmp_path_factory):
    """The crops of a clip with a moving red disc, three photographs, and a cut-out."""
    clip, crops, photos, cutouts = (tmp_path_factory.mktemp(name) for name in ("clip", "crops", "a", "b"))
    (clip / "disc").mkdir()
    for i in range(12):
        image = cv2.circle(BACKGROUND.copy(), (60 + 5 * i, 100), 40, (10, 10, 240), -1)
        cv2.imwrite(clip / "disc" / f"{i}.png", image)
    np.savetxt(clip / "disc.txt", [(21 + 5 * i, 61, 81, 81) for i in range(12)], delimiter=",")
    (crops / "disc.crops").write_bytes(msgspec.msgpack.encode(extract_crops(*find_clips(clip), segment_red)))
    for grain in (2, 5, 9):
        cv2.imwrite(photos / f"{grain}.png", generate_texture(grain, (256, 256), grain=grain))
    alpha = cv2.ellipse(np.zeros((96, 96), np.uint8), (48, 48), (44, 20), 30, 0, 360, 255, -1)
    cv2.imwrite(cutouts / "ellipse.png", np.dstack([generate_texture(1, (96, 96), 6), alpha]))
    return crops, photos, cutouts


@pytest.fixture(scope="module")
def sources(directories):
    return load_sources(*directories)


@pytest.fixture(scope="module")
def buffer(sources):
    try:
        backbone = load_backbone()
    except WeightsUnavailable as error:
        handle_missing_weights(error)
    buffer = ReplayBuffer(200)
    for seed in range(16):
        for example in generate_examples(sources, backbone, BoxHeadRunner(), 10**6 + seed):
            buffer.add_example(example)
    return buffer


def test_box_delta_maps_one_box_to_another():
    for first, second in np.random.default_rng(0).uniform(1, 99, (20, 2, 4)):
        assert Box(*first).apply_delta(Box(*first).compute_delta(Box(*second))) == pytest.approx(second)


def test_region_interpolation_matches_opencv_remap():
    maps = np.random.default_rng(0).random((3, 12, 12), np.float32)
    out = np.zeros((3, 32, 32), np.float32)
    _add_interpolated(maps, -2.0, 3.0, 16.0, 8.0, out)
    steps = (np.arange(32, dtype=np.float32) + 0.5) / 32
    x, y = np.meshgrid(16 * steps - 2, 8 * steps + 3)
    for channel, interpolated in zip(maps, out, strict=True):
        expected = cv2.remap(channel, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        assert interpolated == pytest.approx(expected, abs=0.01)


def test_a_mask_is_resampled_to_another_window():
    probability = np.zeros((FINE_SIZE, FINE_SIZE), np.float32)
    probability[16:32, 32:48] = 1
    actual = Segmentation(Box(10, 20, 128, 64), probability).resample(Box(58, 28, 64, 32), 16)
    assert np.array_equal(actual, np.pad(np.ones((8, 8)), 4))


def test_crops_keep_the_box_on_the_target(sources):
    (crops,) = sources.clips
    assert len(crops) == 12
    for _, box, mask_png in crops:
        assert box[2:] == pytest.approx((64, 64))
        assert cv2.boundingRect(decode_image(mask_png)) == pytest.approx(box, abs=2.5)


def test_synthetic_clip_depends_only_on_seed(sources):
    first, repeated, other = (
        Scene(sources, np.random.default_rng(seed)).render_frame(0) for seed in (1, 1, 2)
    )
    assert np.array_equal(first.image, repeated.image)
    assert first.box == repeated.box != other.box


@pytest.mark.slow
def test_built_in_head_improves_boxes_and_masks_in_every_augmentation(buffer):
    head = BoxHead().eval()
    head.load_weights(BUILT_IN_WEIGHTS)
    for _ in range(8):
        coarse, fine, *labels = buffer.sample_batch(64)
        with torch.no_grad():
            edges, scores, mask = head(coarse, fine)
        unchanged_edges = torch.tensor([-0.5, -0.5, 0.5, 0.5]).expand_as(edges)
        box_mask = torch.where(coarse[:, 12] > 0, 2.0, -4.0).repeat_interleave(2, 1).repeat_interleave(2, 2)
        actual = compute_losses((edges, scores, mask), *labels)
        baseline = compute_losses((unchanged_edges, scores, box_mask), *labels)
        assert (actual[:2] < 0.8 * baseline[:2]).all()


def test_orthogonal_momentum_steps_along_the_gradients_polar_factor():
    torch.manual_seed(0)
    weights = torch.zeros(8, 4, 3, 3, requires_grad=True)
    weights.grad = torch.randn_like(weights)
    OrthogonalMomentum([weights]).step()
    left, _, right = torch.linalg.svd(weights.grad.flatten(1), full_matrices=False)
    assert torch.cosine_similarity(weights.flatten(), -(left @ right).flatten(), dim=0) > 0.97


@pytest.mark.slow
def test_training_command_writes_loadable_weights(buffer, directories, tmp_path, capsys):
    output = tmp_path / "head.safetensors"
    with pytest.raises(SystemExit):
        main(list(map(str, [directories[0], tmp_path, directories[2], output])))
    assert f"no photographs in {tmp_path}" in capsys.readouterr().err
    main([*map(str, directories), str(output), "--rounds", "1", "--clips", "2", "--steps", "2"])
    head = BoxHead()
    head.load_weights(output)
    assert all(parameter.isfinite().all() for parameter in head.parameters())
