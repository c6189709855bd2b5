import huggingface_hub
import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from dcftrack.trackers import WeightsUnavailable, create
from dcftrack.trackers.localization.fusion import maximise_quality
from dcftrack.trackers.networks.backbone import Backbone
from dcftrack.trackers.networks.backbone_modules import ConvolutionalLayers
from dcftrack.trackers.networks.onnx_runner import OnnxRunner, get_cache_directory
from dcftrack.trackers.networks.torch_runner import TorchRunner
from dcftrack.trackers.progress import ignore_progress
from support.scenes import BACKGROUND, draw_target, generate_texture, start_tracker

BOX = (100, 80, 40, 40)
PATCHES = np.array([generate_texture(seed, (96, 96)) for seed in range(2)])


@pytest.fixture
def isolated_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DCFTRACK_CACHE", str(tmp_path / "cache"))


def create_untrained_model(name):
    torch.manual_seed(0)
    # VGG's classifier, which no tracker uses, would take seconds to make.
    return timm.create_model(name, **({"mlp_ratio": 0.001} if name.startswith("vgg") else {}))


def save_untrained_weights(directory, name, strides):
    file = directory / f"{name}.safetensors"
    save_file(
        ConvolutionalLayers(create_untrained_model(name), strides, 96).body.state_dict(),
        file,
        {"backbone": name},
    )
    return str(file)


@pytest.mark.parametrize(
    ("name", "first_centres"),
    [
        ("mobilenetv3_small_100", [1.5, 0.5]),
        ("resnet50", [1.5, 0.5]),
        ("vgg11", [2, 8]),
        ("inception_v3", [2, 8]),
    ],
)
@pytest.mark.slow
def test_backbone_maps_tile_the_patch(name, first_centres):
    shapes = ConvolutionalLayers(create_untrained_model(name), (2, 16), 96).measure_shapes()
    assert [shape.size for shape in shapes] == [24, 6]
    assert [shape.first_centre * 96 / shape.size for shape in shapes] == first_centres


def test_backbone_layers_match_timm_on_normalised_rgb():
    classifier = create_untrained_model("resnet18").eval()
    rgb = torch.from_numpy((PATCHES[..., ::-1] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))
    with torch.no_grad():
        expected = classifier.forward_intermediates(
            rgb.permute(0, 3, 1, 2).float(), [3], intermediates_only=True
        )
        actual = ConvolutionalLayers(classifier, (16,), 96)(torch.from_numpy(PATCHES))
    assert actual[0].numpy() == pytest.approx(expected[0].numpy(), abs=1e-4)


def test_a_vision_transformer_gives_maps_at_the_strides_from_its_checkpoint(tmp_path):
    name = "test_vit"
    save_file(create_untrained_model(name).state_dict(), tmp_path / "vit.safetensors")
    network = Backbone(name, (8, 16), 96, str(tmp_path / "vit.safetensors"))
    reference = OnnxRunner(network, ignore_progress, use_cache=False)
    assert [shape.size for shape in reference.shapes] == [12, 6]
    actual = TorchRunner(network, "cpu", ignore_progress).run(PATCHES)
    for expected_maps, actual_maps in zip(reference.run(PATCHES), actual, strict=True):
        assert actual_maps == pytest.approx(expected_maps, abs=1e-4)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.slow
def test_torch_and_onnx_runtime_give_the_same_features(tmp_path, isolated_cache, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    network = Backbone("resnet18", (4, 16), 96, save_untrained_weights(tmp_path, "resnet18", (4, 16)))
    reference = OnnxRunner(network, ignore_progress)
    runner = TorchRunner(network, device, ignore_progress)
    # On CUDA a single patch replays a graph. Half precision rounds to 0.05%, and errors add up over layers.
    tolerance = 1e-5 if device == "cpu" else 3e-3
    batches = [PATCHES, PATCHES[:1], PATCHES[1:], np.roll(PATCHES[:1], 1, axis=1)]
    for patches, outputs in [(patches, runner.run(patches)) for patches in batches]:
        for expected, actual in zip(reference.run(patches), outputs, strict=True):
            assert np.linalg.norm(actual - expected) < tolerance * np.linalg.norm(expected)


def test_export_is_cached_and_rebuilt_if_cache_is_corrupt_or_unwritable(
    tmp_path, isolated_cache, monkeypatch
):
    network = Backbone("resnet18", (2,), 96, save_untrained_weights(tmp_path, "resnet18", (2,)))
    messages = []

    def extract_features():
        return OnnxRunner(network, lambda text, fraction: messages.append(text)).run(PATCHES)[0]

    expected = extract_features()
    assert np.array_equal(extract_features(), expected)
    assert len(messages) == 1
    (file,) = get_cache_directory().iterdir()
    file.write_bytes(file.read_bytes()[:1000])
    assert np.array_equal(extract_features(), expected)
    monkeypatch.setenv("DCFTRACK_CACHE", str(file))
    assert np.array_equal(extract_features(), expected)
    assert len(messages) == 3


def test_offline_error_names_model_and_weights_parameter(tmp_path, isolated_cache, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(WeightsUnavailable, match=r"resnet10t.*huggingface.co/timm/resnet10t.*`weights`"):
        create("eco", backbone="resnet10t").init(BACKGROUND, BOX)


def test_invalid_network_parameters_name_their_cause(tmp_path, isolated_cache):
    (tmp_path / "text").write_text("not weights")
    for parameters, error, cause in [
        ({"backbone": "resnet19"}, ValueError, "no backbone 'resnet19'"),
        ({"backbone": "resnet18.nobody"}, ValueError, "no backbone"),
        ({"layers": "3"}, ValueError, "strides"),
        ({"weights": str(tmp_path / "missing")}, WeightsUnavailable, "No such file"),
        ({"weights": str(tmp_path / "text")}, WeightsUnavailable, "as safetensors"),
        (
            {"weights": save_untrained_weights(tmp_path, "resnet18", (2,))},
            WeightsUnavailable,
            "does not hold these layers",
        ),
    ]:
        with pytest.raises(error, match=cause):
            create("eco", **parameters).init(BACKGROUND, BOX)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_absent_device_is_rejected():
    with pytest.raises(ValueError, match="no cuda device"):
        create("eco", device="cuda").init(BACKGROUND, BOX)


def test_updt_inspection_has_responses_weights_and_deep_features():
    tracker = start_tracker("updt", draw_target(BOX), BOX)
    tracker.update(draw_target((103, 78, 40, 40)))
    inspection = tracker.inspect()
    assert sum(inspection.fusion_weights.values()) == pytest.approx(1)
    fused = sum(
        inspection.fusion_weights[name] * inspection.branch_responses[name] for name in ("shallow", "deep")
    )
    assert fused == pytest.approx(inspection.response, abs=1e-4)
    assert inspection.feature_image.std() > 20


def test_adaptive_fusion_prefers_sharp_response_unless_ambiguous():
    rows, columns = np.mgrid[:48, :48]

    def create_peak(row, column, width):
        return np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / (2 * width**2)).astype("f")

    deep = 0.8 * create_peak(21, 20, 4)
    sharp_weight, *position = maximise_quality(create_peak(20, 20, 1), deep, 128.0, 0.15, 11, 0.3)
    assert position == [20, 20]
    ambiguous_weight, *position = maximise_quality(
        0.5 * create_peak(20, 20, 1) + 0.6 * create_peak(35, 8, 1), deep, 128.0, 0.15, 11, 0.3
    )
    assert position in ([20, 20], [21, 20])
    assert sharp_weight < 0.3 < ambiguous_weight
