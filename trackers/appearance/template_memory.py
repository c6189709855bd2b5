"""Deep features of the target and its near surroundings, from earlier frames.

A filter scores any object of the target's type as highly as the target, and a sharper one more highly.
The cosine with stored templates tells them apart better, and does not rise with contrast.
"""

from dataclasses import dataclass

import numpy as np

from ..features.region_features import RegionFeatures, add_resampled
from ..geometry import Box
from ..scheduling import DeferredLearner, UpdateSchedule

TEMPLATE_SIZE = 10
CONTEXT_FACTOR = 2.5
"""A template covers this many times the box's width and height."""
_positions = ((np.arange(TEMPLATE_SIZE, dtype=np.float32) + 0.5) / TEMPLATE_SIZE - 0.5) * CONTEXT_FACTOR
WINDOW = np.exp(-(_positions**2 + _positions[:, None] ** 2) / 2)
"""A Gaussian with a σ of one box."""


@dataclass(frozen=True, kw_only=True)
class TemplateMemoryConfig:
    recent_count: int = 9
    """Templates besides the first frame's, which stays. A new one replaces the oldest."""
    interval: int = 6
    """Frames between templates."""


class TemplateMemory(DeferredLearner[tuple[RegionFeatures, Box]]):
    def __init__(self, config: TemplateMemoryConfig, features: RegionFeatures, box: Box) -> None:
        self._templates = np.tile(_extract_template(features, box), (1 + config.recent_count, 1))
        self._added_count = 0
        self._schedule = UpdateSchedule(config.interval)

    def compute_similarity(self, features: RegionFeatures, box: Box) -> float:
        """Return the best cosine between a template and the features of a box."""
        return float((self._templates @ _extract_template(features, box)).max())

    def queue_sample(self, features: RegionFeatures, box: Box, frame_index: int) -> None:
        if self._schedule.claim_update(frame_index):
            self._pending_sample = features, box

    def _learn(self, sample: tuple[RegionFeatures, Box]) -> None:
        self._templates[1 + self._added_count % (len(self._templates) - 1)] = _extract_template(*sample)
        self._added_count += 1


def _extract_template(features: RegionFeatures, box: Box) -> np.ndarray:
    """Return the deepest layer around the box, less its mean over the region, as a unit vector."""
    maps = features.layers[-1]
    cells = np.repeat(-maps.mean(axis=(1, 2, 3)), TEMPLATE_SIZE**2).reshape(-1, TEMPLATE_SIZE, TEMPLATE_SIZE)
    add_resampled(
        maps, features.shapes[-1], features.region, box.scale_by(CONTEXT_FACTOR, CONTEXT_FACTOR), cells
    )
    template = (cells * WINDOW).ravel()
    return template / (np.linalg.norm(template) + 1e-9)
