"""SAM 2.1 (Ravi and others, 2024) as stateless torch modules. The caller holds the memory."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers import Sam2VideoConfig, Sam2VideoModel
from transformers.image_utils import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe
from transformers.utils import logging

from ..errors import WeightsUnavailable
from ..networks.download import WEIGHTS_FILE, download_weights
from ..progress import ProgressCallback

NO_POINT_LABEL = -1


def load_model(checkpoint: str, directory: Path | None, crop_size: int, progress: ProgressCallback) -> Any:
    """Return the model for crops of `crop_size` pixels, from `directory` or else from the hub."""
    # The library prints progress bars, and deprecation notes on the published configs.
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    with (
        nullcontext(directory / WEIGHTS_FILE) if directory else download_weights(checkpoint, progress) as file
    ):
        try:
            tensors = load_file(file)
            config: Any = Sam2VideoConfig.from_pretrained(directory or checkpoint)
        except (OSError, ValueError, SafetensorError) as error:
            raise WeightsUnavailable(f"cannot read the checkpoint {checkpoint}: {error}") from None
    config.image_size = config.prompt_encoder_config.image_size = crop_size
    config.memory_attention_rope_feat_sizes = [crop_size // 16] * 2
    config.vision_config.backbone_feature_sizes = [[crop_size // stride] * 2 for stride in (4, 8, 16)]
    loaded: Any = Sam2VideoModel.from_pretrained(
        None, config=config, state_dict=tensors, output_loading_info=True, ignore_mismatched_sizes=True
    )
    model, report = loaded
    if report["missing_keys"] or report["mismatched_keys"]:
        raise WeightsUnavailable(f"the checkpoint {checkpoint} is not a SAM 2 video model")
    return model.eval()


class _SamModule(torch.nn.Module):
    """Both modules return, for each patch, the fields of `network.SamOutput`."""

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        for name, values in (("mean", IMAGENET_DEFAULT_MEAN), ("deviation", IMAGENET_DEFAULT_STD)):
            self.register_buffer(name, 255 * torch.tensor(values)[:, None, None], persistent=False)

    def _encode_image(self, patches: torch.Tensor) -> tuple[list[torch.Tensor], torch.Tensor]:
        """Return the maps at strides 4, 8 and 16, and the last one's positional encoding."""
        rgb = patches.permute(0, 3, 1, 2).flip(1).to(self.mean.dtype)
        output = self.model.vision_encoder((rgb - self.mean) / self.deviation, return_dict=True)
        fine, middle, coarse = output.fpn_hidden_states
        decoder = self.model.mask_decoder
        return [decoder.conv_s0(fine), decoder.conv_s1(middle), coarse], output.fpn_position_encoding[-1]

    def _decode_masks(
        self,
        maps: list[torch.Tensor],
        conditioned: torch.Tensor,
        points: torch.Tensor,
        labels: torch.Tensor,
        is_multimask: bool,
    ) -> list[torch.Tensor]:
        model = self.model
        sparse, dense = model.prompt_encoder(points[:, None], labels[:, None], None, None)
        logits, ious, tokens, object_logits = model.mask_decoder(
            image_embeddings=conditioned,
            image_positional_embeddings=model.get_image_wide_positional_embeddings().expand_as(conditioned),
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=is_multimask,
            high_resolution_features=maps[:2],
        )
        return [logits[:, 0], ious[:, 0], model.object_pointer_proj(tokens[:, 0]), object_logits[:, 0, 0]]


class PromptModule(_SamModule):
    """Segments what points or a box's corners indicate: the single mask, then the three nested ones."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        model.mask_decoder.dynamic_multimask_via_stability = False

    def forward(
        self, patches: torch.Tensor, points: torch.Tensor, labels: torch.Tensor
    ) -> list[torch.Tensor]:
        maps, _ = self._encode_image(patches)
        conditioned = maps[2] + self.model.no_memory_embedding.view(1, -1, 1, 1)
        single, nested = (
            self._decode_masks(maps, conditioned, points, labels, each) for each in (False, True)
        )
        return [
            *(torch.cat(pair, 1) for pair in zip(single[:3], nested[:3], strict=True)),
            single[3],
            maps[2],
        ]


class MemoryModule(_SamModule):
    """Encodes a mask, with its image's stride-16 features, as (cells, channels) tokens."""

    def forward(self, features: torch.Tensor, probability: torch.Tensor) -> list[torch.Tensor]:
        config = self.model.config
        mask = probability[:, None] * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        return [self.model.memory_encoder(features, mask)[0].flatten(2).transpose(1, 2)]


class TrackingModule(_SamModule):
    """Segments the object of the memory, and gives three candidates."""

    def forward(
        self, patches: torch.Tensor, tokens: torch.Tensor, pointers: torch.Tensor, ages: torch.Tensor
    ) -> list[torch.Tensor]:
        """`ages` is (patches, entries): 1 for the latest entry, 2 for the one before, 0 for a trusted one."""
        model = self.model
        maps, position = self._encode_image(patches)
        features = maps[2]
        cell_position = model.memory_encoder.position_encoding(
            features.shape, features.device, features.dtype
        )
        age_position = model.memory_temporal_positional_encoding[:, 0][(ages - 1) % model.num_maskmem]
        token_position = cell_position.flatten(2).transpose(1, 2)[:, None] + age_position

        pointer_ages = torch.where(ages == 0, model.num_maskmem, ages).to(features.dtype)
        max_age = model.config.max_object_pointers_in_encoder - 1
        sines = get_1d_sine_pe(pointer_ages / max_age, model.hidden_dim).to(features.dtype)
        # A pointer is wider than a memory token, so it becomes several.
        pointer_position = model.temporal_positional_encoding_projection_layer(sines).repeat_interleave(
            model.hidden_dim // model.mem_dim, 1
        )
        pointer_tokens = pointers.reshape(pointer_position.shape)

        conditioned = model.memory_attention(
            features.flatten(2).permute(2, 0, 1),
            torch.cat([tokens.flatten(1, 2), pointer_tokens], 1).transpose(0, 1),
            position.flatten(2).permute(2, 0, 1),
            torch.cat([token_position.flatten(1, 2), pointer_position], 1).transpose(0, 1),
            pointer_tokens.shape[1],
        )
        conditioned = conditioned[0].transpose(1, 2).reshape(features.shape)
        labels = torch.full_like(ages[:, :1], NO_POINT_LABEL)
        points = torch.zeros_like(pointers[:, :1, :2])
        return [*self._decode_masks(maps, conditioned, points, labels, True), features]
