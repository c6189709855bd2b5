"""The most recent training examples, quantised."""

import numpy as np
import torch

from ....trackers.box_estimation.score_maps import (
    CHANNELS,
    FINE_CHANNELS,
    FINE_SIZE,
    MAP_SIZE,
    X_CHANNELS,
    Y_CHANNELS,
)
from .examples import Example

QUANTISATION_STEP = 1 / 64
"""With it, int8 covers -2 to 2."""
MAP_SHAPES = (
    (MAP_SIZE, MAP_SIZE, CHANNELS),
    (FINE_SIZE, FINE_SIZE, FINE_CHANNELS),
    (FINE_SIZE, FINE_SIZE, 1),
)


class ReplayBuffer:
    def __init__(self, capacity: int) -> None:
        self._maps = [np.empty((capacity, *shape), np.int8) for shape in MAP_SHAPES]
        self._labels = np.empty((capacity, 5), np.float32)
        self._added_count = 0
        self._random = np.random.default_rng(0)

    def add_example(self, example: Example) -> None:
        index = self._added_count % len(self._labels)
        for stored, maps in zip(self._maps, (example.coarse, example.fine, example.mask[None]), strict=True):
            stored[index] = np.rint(maps / QUANTISATION_STEP).clip(-127, 127).transpose(1, 2, 0)
        self._labels[index] = *example.edges, example.visibility
        self._added_count += 1

    def sample_batch(self, batch_size: int) -> tuple[torch.Tensor, ...]:
        """Return the fields of Example, stacked, and mirrored or transposed at random."""
        # The oldest examples come from a head that had learned little.
        ages = self._random.integers(min(self._added_count * 2 // 3, len(self._labels)), size=batch_size)
        indices = (self._added_count - 1 - ages) % len(self._labels)
        arrays = [stored[indices] for stored in self._maps]
        edges = self._labels[indices, :4]
        if self._random.random() < 0.5:
            arrays = [array[:, :, ::-1] for array in arrays]
            arrays[0][..., X_CHANNELS] *= -1
            edges = edges[:, [2, 1, 0, 3]] * np.array([-1, 1, -1, 1], np.float32)
        # Most objects are upright, so transposing is rarer.
        if self._random.random() < 0.25:
            arrays = [array.swapaxes(1, 2) for array in arrays]
            arrays[0][..., X_CHANNELS + Y_CHANNELS] = arrays[0][..., Y_CHANNELS + X_CHANNELS]
            edges = edges[:, [1, 0, 3, 2]]
        coarse, fine, mask = (
            torch.from_numpy(np.multiply(array, np.float32(QUANTISATION_STEP), order="C")).permute(0, 3, 1, 2)
            for array in arrays
        )
        return coarse, fine, mask[:, 0], torch.tensor(edges), torch.tensor(self._labels[indices, 4])
