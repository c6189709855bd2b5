"""Training: the command's start-up, and one step of each form compared with the network's passes alone."""

from collections.abc import Iterator

import numpy as np
import torch

from dcftrack.app.evaluation import find_clips
from dcftrack.app.training.config import DEFAULT_RATES, TrainingConfig
from dcftrack.app.training.pairs import read_crops, sample_batch
from dcftrack.app.training.trainer import Trainer
from support.commands import DCFTRACK_COMMAND

from .commands import write_annotated_clips
from .inputs import SyntheticVideo
from .measurements import Baseline, Measurement
from .sections import Options
from .timing import measure_import_baseline, run_process, time_call


def measure_training(options: Options) -> Iterator[Measurement]:
    directory = write_annotated_clips(SyntheticVideo((854, 480), 60, frame_count=100), 2)
    baseline = measure_import_baseline("torch")
    yield Measurement(
        "train: one step on 200 frames",
        run_process(*DCFTRACK_COMMAND, "train", directory, "--steps", 1).seconds,
        baseline,
    )
    for form, rate in DEFAULT_RATES.items():
        trainer = Trainer(TrainingConfig(form=form, learning_rate=rate), options.device)
        model = trainer.model
        crops = [read_crops(clip, model.config, model.patch_size, 2) for clip in find_clips(directory)]
        step = min(time_call(trainer.run_step, crops) for _ in range(3))
        description = f"{form} on {trainer.device}: a step of {trainer.config.batch} pairs"
        yield Measurement(
            description, step, Baseline("forward and backward alone", _time_passes(trainer, crops))
        )


def _time_passes(trainer: Trainer, crops: list) -> float:
    batch = sample_batch(crops, trainer.model.patch_size, trainer.config.batch, np.random.default_rng(0))
    tensors = [torch.from_numpy(part).to(trainer.device) for part in batch]

    def run_passes() -> None:
        loss = trainer.model(*tensors)
        loss.backward()
        loss.item()  # Waits for a GPU.

    return min(time_call(run_passes) for _ in range(2))
