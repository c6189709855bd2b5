"""A Backbone as a torch module: its weights, its layers and the positions of their cells."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import SafetensorError, safe_open

from ..errors import WeightsUnavailable
from ..progress import ProgressCallback
from .download import download_weights
from .map_shape import MapShape

# Finer maps would multiply the filter's cost and add little, so they are average-pooled to this stride.
FINEST_STRIDE = 4
TOKEN_STRIDE = 16
DEPTH_BY_STRIDE = {2: 1 / 12, 4: 3 / 12, 8: 6 / 12, 16: 9 / 12, 32: 1.0}
"""The fraction of a ViT's blocks that precede the layer which stands for each stride."""


class BackboneLayers(torch.nn.Module):
    """From uint8 BGR patches to maps that tile them. A subclass's `body` keeps timm's parameter names."""

    body: Any
    mean: torch.Tensor
    variance: torch.Tensor
    rgb: torch.Tensor

    def __init__(self, classifier: Any, strides: tuple[int, ...], input_size: int) -> None:
        super().__init__()
        self._strides = strides
        self._input_size = input_size
        mean, deviation = (255 * torch.tensor(classifier.pretrained_cfg[key]) for key in ("mean", "std"))
        for name, values in (("mean", mean), ("variance", deviation**2), ("rgb", torch.tensor([2, 1, 0]))):
            self.register_buffer(name, values, persistent=False)

    def load_tensors(self, tensors: dict[str, torch.Tensor]) -> None:
        self.body.load_state_dict(tensors, strict=False)

    def measure_shapes(self) -> tuple[MapShape, ...]:
        with torch.no_grad():
            layers = self(torch.zeros(1, self._input_size, self._input_size, 3, dtype=torch.uint8))
        return tuple(
            MapShape(
                f"stride {stride}",
                maps.shape[1],
                maps.shape[2],
                None,
                self._get_first_centre(index),
                is_deep=True,
            )
            for index, (maps, stride) in enumerate(zip(layers, self._strides, strict=True))
        )

    def _get_first_centre(self, layer_index: int) -> float:
        """Return the position of a layer's first cell, in cells."""
        return 0.5

    def _normalise_patches(self, patches: torch.Tensor) -> torch.Tensor:
        # ONNX Runtime does these three steps twice as fast as a split, a subtraction and a division.
        rgb = patches.permute(0, 3, 1, 2).index_select(1, self.rgb).to(self.mean.dtype)
        return torch.nn.functional.batch_norm(rgb, self.mean, self.variance)


class TransformerLayers(BackboneLayers):
    """A ViT has one resolution. Its tokens get a stride of 16, and earlier blocks give the finer ones."""

    def __init__(self, classifier: Any, strides: tuple[int, ...], input_size: int) -> None:
        super().__init__(classifier, strides, input_size)
        self.body = classifier.eval()
        block_count = len(classifier.blocks)
        self._block_indices = [max(round(DEPTH_BY_STRIDE[stride] * block_count) - 1, 0) for stride in strides]
        self._resized_size = input_size // TOKEN_STRIDE * classifier.patch_embed.patch_size[0]
        classifier.prune_intermediate_layers(self._block_indices)

    def load_tensors(self, tensors: dict[str, torch.Tensor]) -> None:
        super().load_tensors(tensors)
        self.body.set_input_size((self._resized_size,) * 2)

    def forward(self, patches: torch.Tensor) -> list[torch.Tensor]:
        resize = partial(torch.nn.functional.interpolate, mode="bilinear")
        layers = self.body.forward_intermediates(
            resize(self._normalise_patches(patches), self._resized_size),
            self._block_indices,
            intermediates_only=True,
        )
        # A few tokens have far larger norms than the others, and all share a component that is no texture.
        layers = [torch.nn.functional.normalize(maps, dim=1) for maps in layers]
        return [
            resize(maps - maps.mean((2, 3), keepdim=True), self._input_size // max(stride, FINEST_STRIDE))
            for maps, stride in zip(layers, self._strides, strict=True)
        ]


class ConvolutionalLayers(BackboneLayers):
    def __init__(self, classifier: Any, strides: tuple[int, ...], input_size: int) -> None:
        super().__init__(classifier, strides, input_size)
        layer_indices = {layer["reduction"]: index for index, layer in enumerate(classifier.feature_info)}
        if missing := set(strides) - set(layer_indices):
            raise ValueError(
                f"the backbone has no layer of stride {min(missing)}; it has {list(layer_indices)}"
            )
        self.body = timm.models.FeatureGraphNet(
            classifier, tuple(layer_indices[s] for s in strides)
        ).graph_module
        self.eval()
        with torch.no_grad():
            self._map_sizes, self._next_map_sizes = (
                [maps.shape[-1] for maps in self.body(torch.zeros(1, 3, size, size)).values()]
                for size in (input_size, input_size + 1)
            )

    def forward(self, patches: torch.Tensor) -> list[torch.Tensor]:
        layers = []
        outputs = self.body(self._normalise_patches(patches)).values()
        for maps, stride, map_size in zip(outputs, self._strides, self._map_sizes, strict=True):
            # Networks without padding, such as Inception, lose cells at the edges.
            if missing_count := self._input_size // stride - map_size:
                maps = torch.nn.functional.pad(
                    maps, (missing_count // 2, missing_count - missing_count // 2) * 2, mode="replicate"
                )
            if stride < FINEST_STRIDE:
                maps = torch.nn.functional.avg_pool2d(maps, FINEST_STRIDE // stride)
            layers.append(maps)
        return layers

    def _get_first_centre(self, layer_index: int) -> float:
        stride = self._strides[layer_index]
        cell_size = max(stride, FINEST_STRIDE)
        # Where one more pixel gives one more cell, strided convolutions centre cell i on pixel stride·i.
        if self._next_map_sizes[layer_index] > self._map_sizes[layer_index] == self._input_size // stride:
            return (0.5 + (cell_size - stride) / 2) / cell_size
        return 0.5


def build_backbone(
    name: str, strides: tuple[int, ...], input_size: int, weights: str, progress: ProgressCallback
) -> tuple[BackboneLayers, tuple[MapShape, ...]]:
    with _open_weights_file(name, weights, progress) as file:
        try:
            with safe_open(file, "pt") as stored:
                name = (stored.metadata() or {}).get("backbone", name)
                tensors = {key: stored.get_tensor(key) for key in stored.keys()}  # noqa: SIM118
        except (OSError, SafetensorError) as error:
            raise WeightsUnavailable(f"cannot read {file} as safetensors weights: {error}") from None
    classifier = timm.create_model(_validate_name(name))
    is_transformer = isinstance(classifier, timm.models.VisionTransformer)
    layers = (TransformerLayers if is_transformer else ConvolutionalLayers)(classifier, strides, input_size)
    for key, expected in layers.body.state_dict().items():
        if (
            not key.endswith("num_batches_tracked")
            and getattr(tensors.get(key), "shape", None) != expected.shape
        ):
            raise WeightsUnavailable(f"{file} does not hold these layers of {name}: {key} does not match")
    layers.load_tensors(tensors)
    return layers, layers.measure_shapes()


def _validate_name(name: str) -> str:
    has_tag = "." in name
    if not timm.is_model(name) or (has_tag and name not in timm.list_pretrained(name.split(".")[0] + ".*")):
        raise ValueError(f"timm has no backbone {name!r}; resnet18.tv_in1k is an example of a name")
    return name


def _open_weights_file(name: str, weights: str, progress: ProgressCallback) -> AbstractContextManager[Path]:
    if weights:
        return nullcontext(Path(weights).expanduser())
    config = timm.get_pretrained_cfg(_validate_name(name))
    if config is None or not config.hf_hub_id:
        raise WeightsUnavailable(f"timm publishes no weights for {name}: give a file as `weights`")
    return download_weights(config.hf_hub_id, progress)
