"""Trains the box head on examples that its current weights produce."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import torch
from torch.nn import functional

from ....trackers.box_estimation.box_head import BoxHead
from ....trackers.box_estimation.box_head_runner import BoxHeadRunner
from ....trackers.configs.eco_live import EcoLive
from ....trackers.configs.updt import PATCH_SIZE
from ....trackers.features.deep import DeepFeature
from ....trackers.networks.backbone import Backbone, parse_strides
from ....trackers.runtime.blas import one_blas_thread
from ...formats import write_file
from .examples import EXAMPLES_PER_CLIP, generate_examples
from .replay_buffer import ReplayBuffer
from .sources import Sources

BATCH_SIZE = 48
BUFFER_CAPACITY = 150_000
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.03
MAX_TARGET_OFFSET = 0.8
"""In box sizes. A target farther from the input's box counts as not visible."""


class OrthogonalMomentum(torch.optim.Optimizer):
    """Muon (Jordan and others, 2024). torch's own takes no convolutions, and is slow on most CPUs."""

    def __init__(self, parameters: Iterable[torch.Tensor]) -> None:
        super().__init__(parameters, {"lr": LEARNING_RATE})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            update = weights.grad.lerp(momentum.lerp_(weights.grad, 0.1), 0.9).flatten(1)
            is_tall = update.shape[0] > update.shape[1]
            update = functional.normalize(update.T if is_tall else update, dim=(0, 1))
            for _ in range(5):  # Newton-Schulz steps, which bring every singular value near 1.
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            update = 0.2 * max(update.shape) ** 0.5 * (update.T if is_tall else update)
            weights -= group["lr"] * (update.reshape(weights.shape) + WEIGHT_DECAY * weights)


def compute_losses(
    outputs: Sequence[torch.Tensor], mask: torch.Tensor, edges: torch.Tensor, visibility: torch.Tensor
) -> torch.Tensor:
    """Return the losses of the edges, of the mask and of the two scores."""
    predicted_edges, scores, mask_logits = outputs
    is_in_reach = (edges[:, :2] + edges[:, 2:]).abs().amax(dim=1) / 2 < MAX_TARGET_OFFSET
    sizes = edges[:, 2:] - edges[:, :2]
    errors = ((predicted_edges - edges).abs() / sizes.repeat(1, 2)).mean(dim=1)
    # The logarithm limits the influence of outliers.
    edge_loss = (torch.log1p(5 * errors) * visibility * is_in_reach).mean()

    has_mask = (mask[:, 0, 0] >= 0) & is_in_reach
    mask = mask.clamp(min=0)
    probability = mask_logits.sigmoid()
    overlap = (probability * mask).sum(dim=(1, 2))
    mask_iou = (overlap + 10) / ((probability + mask).sum(dim=(1, 2)) - overlap + 10)
    pixel_losses = functional.binary_cross_entropy_with_logits(mask_logits, mask, reduction="none")
    mask_loss = ((4 * pixel_losses.mean(dim=(1, 2)) + (1 - mask_iou)) * has_mask).mean()

    start, end = predicted_edges.detach().chunk(2, dim=1)
    intersection = (end.minimum(edges[:, 2:]) - start.maximum(edges[:, :2])).clamp(min=0).prod(dim=1)
    iou = intersection / ((end - start).abs().prod(dim=1) + sizes.prod(dim=1) - intersection)
    expected_scores = torch.stack([iou * visibility, visibility * (is_in_reach | (iou > 0.3))], dim=1)
    score_loss = functional.binary_cross_entropy_with_logits(scores, expected_scores)
    return torch.stack([edge_loss, mask_loss, score_loss])


def load_backbone() -> DeepFeature:
    return DeepFeature(Backbone(EcoLive.backbone, parse_strides(EcoLive.layers), PATCH_SIZE), "cpu")


def train_head(
    head: BoxHead,
    sources: Sources,
    output: Path,
    round_count: int,
    clip_count: int,
    step_count: int,
    seed: int,
    rate_factor: float,
) -> Iterator[list[float]]:
    """Each round simulates `clip_count` clips, takes `step_count` steps, and writes the weights to `output`.

    It yields the mean losses.
    """
    backbone = load_backbone()
    head.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    matrices = {weights: None for weights in head.parameters() if weights.ndim > 1 and weights.numel() > 500}
    optimisers = [
        OrthogonalMomentum(matrices),
        torch.optim.AdamW([each for each in head.parameters() if each not in matrices], LEARNING_RATE),
    ]
    total = round_count * step_count
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: rate_factor * min((step + 1) / 50, 1 - step / total)
        )
        for optimiser in optimisers
    ]
    buffer = ReplayBuffer(min(BUFFER_CAPACITY, round_count * clip_count * EXAMPLES_PER_CLIP))
    write_file(output, head.serialise_weights())
    for round_index in range(round_count):
        runner = BoxHeadRunner(weights=output)
        with one_blas_thread:
            for clip_index in range(clip_count):
                for example in generate_examples(sources, backbone, runner, (seed, round_index, clip_index)):
                    buffer.add_example(example)
        mean_losses = torch.zeros(3)
        for _ in range(step_count):
            coarse, fine, *labels = buffer.sample_batch(BATCH_SIZE)
            losses = compute_losses(head(coarse, fine), *labels)
            head.zero_grad()
            losses.sum().backward()
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
            mean_losses += losses.detach() / step_count
        write_file(output, head.serialise_weights())
        yield mean_losses.tolist()
