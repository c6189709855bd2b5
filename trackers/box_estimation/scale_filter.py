"""DSST's scale filter: the ridge solver in one dimension, along a row of patches of growing size."""

from dataclasses import dataclass

import numpy as np

from ..features.hog import CHANNELS, compute_fhog
from ..features.patch_sampler import PatchSampler
from ..features.resample import resample_regions
from ..geometry import Box
from ..numeric.fourier import get_line_grid
from ..numeric.layout import FeatureBlock, SpectrumLayout
from ..numeric.windows import get_hann_window
from ..scheduling import DeferredLearner
from ..solvers.ridge import SharedDenominatorSolver

PATCH_SIZE = 24
CELL_SIZE = 4
CROP_SIZE = 56
"""All patches are resampled from one crop of the largest size."""
FINE_POSITIONS = np.linspace(-0.5, 0.5, 1025)
"""In periods. Interpolating the scores to these places the peak within 0.05% of the size."""
INSPECTED_POSITIONS = slice(None, None, 16)
MIN_PEAK_SCORE = 1e-3


@dataclass(frozen=True, kw_only=True)
class ScaleSpace:
    """The sizes that a scale filter compares. The defaults are fDSST's."""

    count: int = 17
    span: float = 1.02**33
    """The ratio of sizes in one period of the filter."""
    label_width: float = 1 / 16
    learning_rate: float = 0.025
    regularisation: float = 0.01
    interval: int = 1
    """It learns from one in this many frames, at this many times the rate."""

    @property
    def positions(self) -> np.ndarray:
        """Of the sizes, in periods."""
        return (np.arange(self.count) - self.count // 2) / self.count


class ScaleFilter(DeferredLearner[tuple[np.ndarray, int]]):
    def __init__(self, space: ScaleSpace, frame: PatchSampler, box: Box) -> None:
        self._space = space
        grid = get_line_grid(space.count)
        basis = _build_fourier_basis(space.positions, grid.kx)
        self._analysis = (basis * get_hann_window(space.count)[:, None] / space.count).astype(np.float32)
        multiplicities = np.tile(np.where(grid.kx == 0, 1, 2), 2)
        self._synthesis = (_build_fourier_basis(FINE_POSITIONS, grid.kx) * multiplicities).astype(np.float32)

        self._max_factor = float(space.span ** space.positions.max())
        sizes = CROP_SIZE * space.span ** (space.positions - space.positions.max())
        self._regions_in_crop = np.column_stack([(CROP_SIZE - sizes) / 2] * 2 + [sizes] * 2)
        layout = SpectrumLayout([FeatureBlock("scale", CHANNELS * (PATCH_SIZE // CELL_SIZE) ** 2, grid)])
        learning_rate = space.interval * space.learning_rate
        regularisation = space.regularisation / space.count**2
        self._solver = SharedDenominatorSolver(layout, space.label_width, learning_rate, regularisation)
        self._learn((self._crop(frame, box), 0))
        _, self.first_scores = self.estimate_scale(frame, box)

    def estimate_scale(self, frame: PatchSampler, box: Box) -> tuple[float, np.ndarray]:
        """Return the factor for the box's sides, and the scores of `get_factors`."""
        scores = self._synthesis @ self._solver.respond(self._extract_sample(self._crop(frame, box))).ravel()
        best = int(scores.argmax())
        factor = self._space.span ** float(FINE_POSITIONS[best]) if scores[best] > MIN_PEAK_SCORE else 1.0
        return factor, scores[INSPECTED_POSITIONS]

    def get_factors(self) -> np.ndarray:
        return self._space.span ** FINE_POSITIONS[INSPECTED_POSITIONS]

    def queue_sample(self, frame: PatchSampler, box: Box, frame_index: int) -> None:
        # Shifting the searched sample would save this crop, but its window is off centre and sizes drift.
        if frame_index % self._space.interval == 0:
            self._pending_sample = self._crop(frame, box), frame_index

    def _learn(self, sample: tuple[np.ndarray, int]) -> None:
        crop, frame_index = sample
        self._solver.add_sample(self._extract_sample(crop), frame_index)
        self._solver.train_filter(frame_index)

    def _crop(self, frame: PatchSampler, box: Box) -> np.ndarray:
        return frame.extract_patch(box.scale_by(self._max_factor, self._max_factor), CROP_SIZE)

    def _extract_sample(self, crop: np.ndarray) -> np.ndarray:
        maps = compute_fhog(resample_regions(crop, self._regions_in_crop, PATCH_SIZE), CELL_SIZE)
        return (maps.reshape(CHANNELS, self._space.count, -1).transpose(0, 2, 1) @ self._analysis).ravel()


def _build_fourier_basis(positions: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Return the real and then the imaginary parts of exp(-2πi k t). So short a transform is a product."""
    angles = 2 * np.pi * np.outer(positions, frequencies)
    return np.hstack([np.cos(angles), -np.sin(angles)])
