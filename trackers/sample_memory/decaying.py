"""Stored samples whose weights decay with age."""

import numpy as np

from ..numeric.layout import SpectrumLayout, add_convolution, add_correlation
from ..runtime.jit import kernel
from .base import SampleMemory
from .moving_average import SampleView


class DecayingSampleMemory(SampleMemory):
    """When full, a new sample replaces the one with the lowest weight."""

    def __init__(self, layout: SpectrumLayout, learning_rate: float, capacity: int) -> None:
        self.layout = layout
        self.learning_rate = learning_rate
        self.samples = np.empty((capacity, layout.size), np.float32)
        self.weights = np.zeros(capacity)
        self.frame_indices = np.zeros(capacity, np.int64)
        self.count = 0

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        slot = self.count if self.count < len(self.weights) else int(self.weights.argmin())
        self._store_sample(slot, sample, frame_index, self._get_rate(frame_index))

    def _get_rate(self, frame_index: int) -> float:
        return 1 / (self.count + 1) if frame_index == 0 else self.learning_rate

    def _store_sample(self, slot: int, sample: np.ndarray, frame_index: int, rate: float) -> None:
        """Store the sample with the weight `rate`, and rescale the other weights."""
        self.samples[slot] = sample
        self.frame_indices[slot] = frame_index
        self.count = max(self.count, slot + 1)
        assign_weight(self.weights, slot, rate)

    def compute_gradient(self, filters: np.ndarray, label: np.ndarray | None = None) -> np.ndarray:
        target = np.zeros((2, self.layout.grid.count), np.float32) if label is None else label
        out = self.layout.create_vector()
        _add_product(
            self.layout.channel_offsets, self.samples[: self.count], self.weights, filters, target, out
        )
        return out

    def get_sample_view(self) -> SampleView:
        order = self._sort_by_age()
        return SampleView(self.weights[order], self.frame_indices[order])

    def _sort_by_age(self) -> np.ndarray:
        return np.argsort(self.frame_indices[: self.count], kind="stable")


def assign_weight(weights: np.ndarray, slot: int, weight: float) -> None:
    """Set one slot's weight and rescale the others, in place, so that all sum to 1."""
    weights[slot] = 0
    other_weight = weights.sum()
    if other_weight > 0:
        weights *= (1 - weight) / other_weight
    weights[slot] = weight if other_weight > 0 else 1


@kernel
def _add_product(
    table: np.ndarray,
    samples: np.ndarray,
    weights: np.ndarray,
    filters: np.ndarray,
    label: np.ndarray,
    out: np.ndarray,
) -> None:
    error = np.empty_like(label)
    # Both halves of the product use a sample while it is in the cache.
    for j in range(len(samples)):
        if weights[j] > 0:
            for k in range(label.shape[1]):
                error[0, k], error[1, k] = -label[0, k], -label[1, k]
            add_convolution(table, filters, samples[j], error)
            error *= np.float32(weights[j])
            add_correlation(table, samples[j], error, out)
