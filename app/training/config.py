"""The settings of a training run."""

from dataclasses import dataclass

DEFAULT_RATES = {"cfnet": 3e-3, "cfcf": 1e-4}
"""The forms of training, and the peak learning rate of each."""


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """With the clips, it determines the result. An empty string selects the tracker's default."""

    form: str = "cfnet"
    loss: str = "l2"
    steps: int = 5000
    batch: int = 8
    learning_rate: float = DEFAULT_RATES["cfnet"]
    seed: int = 0
    weights: str = ""
    backbone: str = ""
    layers: str = ""
