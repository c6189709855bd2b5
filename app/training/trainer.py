"""The optimisation, one step at a time."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from ...trackers.networks.devices import select_device
from ...trackers.progress import ProgressCallback, ignore_progress
from ...trackers.training.siamese import Cfcf, Cfnet
from .config import TrainingConfig
from .pairs import Crops, sample_batch

WARM_UP_FRACTION = 0.03
MAX_GRADIENT_NORM = 1.0


class Trainer:
    """Each step depends only on the config and its index, so a resumed run equals an uninterrupted one."""

    def __init__(
        self, config: TrainingConfig, device: str = "auto", progress: ProgressCallback = ignore_progress
    ) -> None:
        self.config = config
        self.device = select_device(device, gains_from_gpu=True)
        torch.manual_seed(config.seed)
        self.model = (
            Cfnet(config.loss, config.weights)
            if config.form == "cfnet"
            else Cfcf(config.loss, config.weights, config.backbone, config.layers, progress)
        ).to(self.device)
        self.optimiser = torch.optim.Adam(self.model.parameters())
        self.losses: list[float] = []
        """One for each step taken."""

    @property
    def is_finished(self) -> bool:
        return len(self.losses) >= self.config.steps

    def run_step(self, clips: Sequence[Crops]) -> None:
        config = self.config
        step_index = len(self.losses)
        batch = sample_batch(
            clips, self.model.patch_size, config.batch, np.random.default_rng([config.seed, step_index])
        )
        loss = self.model(*(torch.from_numpy(array).to(self.device) for array in batch))
        self.optimiser.zero_grad()
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(self.model.parameters(), MAX_GRADIENT_NORM).isfinite():
            raise ValueError(f"training diverged at step {step_index + 1}: choose a lower learning rate")
        for group in self.optimiser.param_groups:
            group["lr"] = config.learning_rate * _compute_rate_factor((step_index + 0.5) / config.steps)
        self.optimiser.step()
        self.losses.append(loss.item())


def _compute_rate_factor(progress: float) -> float:
    """Return the learning rate's factor: a linear warm-up, then cosine decay to zero."""
    return min(progress / WARM_UP_FRACTION, 1.0) * (1 + math.cos(math.pi * progress)) / 2
