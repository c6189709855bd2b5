"""ECO's generative sample space: a few means of similar samples in place of hundreds of samples."""

import numpy as np

from ..numeric.layout import SpectrumLayout
from ..numeric.vectors import compute_dot_products, dot, update_moving_average
from ..runtime.jit import kernel
from .decaying import DecayingSampleMemory
from .moving_average import SampleView

THUMBNAIL_SIZE = 32


class GmmSampleMemory(DecayingSampleMemory):
    """When full, a new sample replaces a negligible component, or else the two nearest are merged."""

    stores_thumbnails = True

    def __init__(self, layout: SpectrumLayout, learning_rate: float, capacity: int) -> None:
        super().__init__(layout, learning_rate, capacity)
        self.gram = np.zeros((capacity, capacity))
        self._min_weight = learning_rate * (1 - learning_rate) ** (2 * capacity)
        self._thumbnails = np.zeros((capacity, THUMBNAIL_SIZE**2 * 3), np.float32)

    def add_sample(self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None = None) -> None:
        self.add_weighted_sample(sample, frame_index, thumbnail, self._get_rate(frame_index))

    def add_weighted_sample(
        self, sample: np.ndarray, frame_index: int, thumbnail: np.ndarray | None, rate: float
    ) -> None:
        flat_thumbnail = np.zeros_like(self._thumbnails[0]) if thumbnail is None else thumbnail.reshape(-1)
        weighted_sample = self.layout.halve_dc_terms(sample.copy())
        products = compute_dot_products(self.samples[: self.count], weighted_sample)
        norm = dot(sample, weighted_sample)
        slot = self.count
        if slot < len(self.weights):
            products = np.append(products, norm)
        elif self.weights[slot := int(self.weights.argmin())] >= self._min_weight:
            first, second = _find_nearest_pair(self.gram, products, norm)
            if second < 0:
                self.weights *= 1 - rate
                self._merge_sample(first, sample, flat_thumbnail, rate, frame_index, products, norm)
                return
            kept_slot, slot = (
                (first, second) if self.weights[first] >= self.weights[second] else (second, first)
            )
            merged = self.samples[slot], self._thumbnails[slot], self.weights[slot], self.frame_indices[slot]
            fraction = self._merge_sample(kept_slot, *merged, self.gram[slot].copy(), self.gram[slot, slot])
            products[kept_slot] += fraction * (products[slot] - products[kept_slot])
        self._store_sample(slot, sample, frame_index, rate)
        self._thumbnails[slot] = flat_thumbnail
        products[slot] = norm
        self.gram[slot, : self.count] = self.gram[: self.count, slot] = products

    def _merge_sample(
        self,
        slot: int,
        sample: np.ndarray,
        flat_thumbnail: np.ndarray,
        weight: float,
        frame_index: int,
        products: np.ndarray,
        norm: float,
    ) -> float:
        """Merge a sample, given its inner products, into a component. Return its fraction of the result."""
        self.weights[slot] += weight
        new_fraction = weight / self.weights[slot]
        old_fraction = 1 - new_fraction
        update_moving_average(self.samples[slot], sample, new_fraction)
        update_moving_average(self._thumbnails[slot], flat_thumbnail, new_fraction)
        self.frame_indices[slot] = max(self.frame_indices[slot], frame_index)
        row = old_fraction * self.gram[slot] + new_fraction * products
        row[slot] = (
            old_fraction**2 * self.gram[slot, slot]
            + new_fraction**2 * norm
            + 2 * old_fraction * new_fraction * products[slot]
        )
        self.gram[slot] = self.gram[:, slot] = row
        return new_fraction

    def get_sample_view(self) -> SampleView:
        thumbnails = self._thumbnails[self._sort_by_age()].reshape(-1, THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3)
        return super().get_sample_view()._replace(thumbnails=np.rint(thumbnails).astype(np.uint8))


@kernel
def _find_nearest_pair(gram: np.ndarray, products: np.ndarray, norm: float) -> tuple[int, int]:
    """Return the indices of the nearest pair among the components and the new sample, whose index is -1."""
    min_distance, pair = 1e300, (0, -1)
    for i in range(len(gram)):
        for j in range(-1, i):
            distance = gram[i, i] + (norm - 2 * products[i] if j < 0 else gram[j, j] - 2 * gram[i, j])
            if distance < min_distance:
                min_distance, pair = distance, (i, j)
    return pair
