"""Detects a box that has left its target for the background.

A filter learns the target's surroundings too. When a small target outruns the search region, the
surroundings alone give a normal peak, so the confidence needs a test of the pixels inside the box.
"""

from dataclasses import dataclass

import numpy as np

from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from ..parameters import Fraction
from ..runtime.jit import kernel

PATCH_SIZE, BORDER_SIZE = 12, 2
"""In pixels of the resampled patch. The box fills the patch without its border."""


@dataclass(frozen=True, kw_only=True)
class TemplateCheckConfig:
    min_similarity: Fraction = 0.4
    """A cosine, scaled down where the box has less contrast than the template."""
    learning_rate: Fraction = 0.05
    """Per frame."""


class TemplateCheck:
    """Compares the box's pixels, less the mean colour of its neighbourhood, with their moving average."""

    def __init__(self, config: TemplateCheckConfig, frame: PatchSampler, box: Box) -> None:
        self._config = config
        patch = _sample_patch(frame, box)
        self._template = np.zeros((PATCH_SIZE - 2 * BORDER_SIZE,) * 2 + patch.shape[2:], np.float32)
        _match_and_update(patch, self._template, -1.0, 1.0)

    def check_box(self, frame: PatchSampler, box: Box, update_template: bool) -> bool:
        """Return whether the box matches the template. Only a box that matches can update it."""
        learning_rate = self._config.learning_rate if update_template else 0.0
        return _match_and_update(
            _sample_patch(frame, box), self._template, self._config.min_similarity, learning_rate
        )


def _sample_patch(frame: PatchSampler, box: Box) -> np.ndarray:
    context_factor = PATCH_SIZE / (PATCH_SIZE - 2 * BORDER_SIZE)
    patch = frame.extract_patch(box.scale_by(context_factor, context_factor), PATCH_SIZE)
    return patch.reshape(PATCH_SIZE, PATCH_SIZE, -1)


@kernel
def _match_and_update(
    patch: np.ndarray, template: np.ndarray, min_similarity: float, learning_rate: float
) -> bool:
    """The similarity is the cosine, scaled down where the patch has less contrast than the template."""
    values = np.empty_like(template)
    product = patch_energy = template_energy = 0.0
    for channel in range(patch.shape[2]):
        mean = 0.0
        for y in range(PATCH_SIZE):
            for x in range(PATCH_SIZE):
                mean += patch[y, x, channel] / PATCH_SIZE**2
        for y in range(len(template)):
            for x in range(len(template)):
                value = patch[y + BORDER_SIZE, x + BORDER_SIZE, channel] - mean
                values[y, x, channel] = value
                product += value * template[y, x, channel]
                patch_energy += value * value
                template_energy += template[y, x, channel] ** 2
    # A template without contrast, as in the middle of a plain marker, is no evidence either way.
    is_flat = template_energy < 4.0 * template.size
    norm = np.sqrt(template_energy * max(template_energy, patch_energy))
    if not is_flat and product < min_similarity * norm:
        return False
    flat_template, flat_values = template.reshape(-1), values.reshape(-1)
    for index in range(len(flat_template)):
        flat_template[index] += learning_rate * (flat_values[index] - flat_template[index])
    return True
