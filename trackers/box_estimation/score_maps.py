"""The box head's input: maps that score each position near a box as the target, and as a part of it.

They do not depend on the target's class, so a head that was trained on few objects generalises to people,
cars and fish. The head's weights depend on every constant here.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.linalg.lapack import sposv

from ..features.deep import DeepFeature
from ..features.histograms import ColourHistograms, compute_box_weights, compute_pixel_bins
from ..features.patch_sampler import PatchSampler
from ..features.region_features import RegionFeatures, add_resampled
from ..geometry import Box
from ..numeric.vectors import update_moving_average
from ..runtime.jit import kernel
from ..scheduling import DeferredLearner

MAP_SIZE = 32
FINE_SIZE = 64
CHANNELS = 13
FINE_CHANNELS = 5
CONTEXT_FACTOR = 2.5
"""The maps cover this many times the box's width and height: its window."""
# The channels that regress a position's x and its y within the target.
X_CHANNELS = [1, 5]
Y_CHANNELS = [2, 6]
ANCHOR_CHANNEL = 3
RECENT_CHANNEL = 4

SAMPLE_SIZE = 20
REGULARISATION = 0.6
# A constant feature this large is hardly regularised.
BIAS_FEATURE = 5.0
# The weight of the first frame's rotations by multiples of 90°, in the anchor.
ROTATION_WEIGHT = 0.4
# The weight of the box in a label, beside the mask's. It leaves a label where the mask is empty.
BOX_LABEL_WEIGHT = 0.05
# The background changes faster than the target, and a drifting box does not mislabel its far part.
FAR_BACKGROUND_RATE = 0.4


class HeadInput(NamedTuple):
    coarse: np.ndarray
    """(CHANNELS, MAP_SIZE, MAP_SIZE).

    0-2: the first frame's regressions of 1, x and y.
    3: the anchor, which tells the first frame's target at any rotation from the recent far background.
    4-6: the recent regressions. 7: the recent target against the far background alone, which unlike those
    has not learned to reject a part that the box missed.
    8-9: the first frame's mask and brightness. 10-11: the last frame's.
    12: the borders of the box and of the image.
    """
    fine: np.ndarray
    """(FINE_CHANNELS, FINE_SIZE, FINE_SIZE): the pixels, and colour probabilities like channels 3 and 4."""


class Segmentation(NamedTuple):
    window: Box
    probability: np.ndarray
    """A square array over the window: that a pixel belongs to the target."""

    def move_with_box(self, box: Box, new_box: Box) -> Segmentation:
        """Return the mask after the shift and scaling that turn `box` into `new_box`."""
        return self._replace(window=new_box.apply_delta(box.compute_delta(self.window)))

    def resample(self, window: Box, size: int) -> np.ndarray:
        """Return the (size, size) probabilities over another window, and 0 beyond this one."""
        own_size = len(self.probability)
        x_step, y_step = (own_size / size * window[i] / self.window[i] for i in (2, 3))
        x, y = (own_size * (window[i] - self.window[i]) / self.window[i + 2] - 0.5 for i in (0, 1))
        matrix = np.array([[x_step, 0, x + x_step / 2], [0, y_step, y + y_step / 2]])
        return cv2.warpAffine(
            self.probability, matrix, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )


class ScoreMapSample(NamedTuple):
    features: RegionFeatures
    box: Box
    patch: np.ndarray
    mask: np.ndarray
    learning_rate: float


def get_window(box: Box) -> Box:
    return box.scale_by(CONTEXT_FACTOR, CONTEXT_FACTOR)


def _build_positions(size: int) -> np.ndarray:
    """Return the (2, size, size) x and y of a window's cells, from -1 to 1 within the box."""
    positions = ((np.arange(size, dtype=np.float32) + 0.5) / size - 0.5) * 2 * CONTEXT_FACTOR
    return np.array(np.meshgrid(positions, positions))


def _build_box_label(size: int) -> np.ndarray:
    positions = _build_positions(size)
    # A box's corners are seldom the target.
    return (np.abs(positions).max(axis=0) < 1) * np.exp(-np.square(positions).sum(axis=0) / 1.5)


_sample_positions = _build_positions(SAMPLE_SIZE).reshape(2, -1)
IS_NEAR_CELL = np.abs(_sample_positions).max(axis=0) < 1.5
NEAR_LABELS = np.vstack([np.ones(IS_NEAR_CELL.sum(), np.float32), _sample_positions[:, IS_NEAR_CELL]])
FIRST_WEIGHTS = np.array([label := _build_box_label(SAMPLE_SIZE), label == 0], np.float32)
IS_FAR_PIXEL = np.abs(_build_positions(MAP_SIZE)).max(axis=0) > 1.5
BOX_LABEL = _build_box_label(MAP_SIZE)
NEAR_BOX = (1.3 - np.abs(_build_positions(MAP_SIZE)).max(axis=0)).clip(0, 0.3) / np.float32(0.3)
"""It keeps a mask that has spread to a neighbour out of the labels."""


class Moments(NamedTuple):
    """Each class's terms of the normal equations, with the right-hand sides as the last three rows."""

    target: np.ndarray
    near_background: np.ndarray
    far_background: np.ndarray

    def sum_classes(self) -> np.ndarray:
        return self.target + 0.3 * self.near_background + 0.7 * self.far_background


class TargetScoreMaps(DeferredLearner[ScoreMapSample]):
    """Ridge regressions on the network's cells, and colour histograms.

    Those of the first frame are labelled by its box, and those of recent frames by their masks.
    """

    def __init__(self, network: DeepFeature, frame: PatchSampler, features: RegionFeatures, box: Box) -> None:
        self._shapes = network.shapes
        region = features.region
        patch = frame.extract_patch(region, network.patch_size)
        # Rotating the patch by 90° swaps the target's fractions of its width and height.
        transposed_box = Box.from_centre(
            *box.centre, region.w * box.h / region.h, region.h * box.w / region.w
        )
        self._recent = self._compute_moments(features, box, FIRST_WEIGHTS)
        rotated = [
            self._compute_moments(
                network.extract_region(np.rot90(patch, turn_count).copy(), region),
                transposed_box if turn_count % 2 else box,
                FIRST_WEIGHTS,
            )
            for turn_count in (1, 2, 3)
        ]
        anchor = Moments(
            *((1 - ROTATION_WEIGHT) * np.array(self._recent) + ROTATION_WEIGHT * np.mean(rotated, 0))
        )
        self._anchor_moments = anchor.target + 0.2 * (anchor.near_background + anchor.far_background)
        self._weights = np.zeros((8, anchor.target.shape[1]), np.float32)
        self._weights[:3] = _solve_ridge(self._recent.sum_classes())
        self._solve_recent()

        window = get_window(box)
        bins = compute_pixel_bins(frame.extract_patch(window, FINE_SIZE))
        weights = compute_box_weights(FINE_SIZE, window, box)
        self._histograms = ColourHistograms(bins, weights), ColourHistograms(bins, weights)
        self._remembered_maps = np.zeros((4, MAP_SIZE, MAP_SIZE), np.float32)

    def set_first_mask(
        self, frame: PatchSampler, features: RegionFeatures, box: Box, segmentation: Segmentation
    ) -> None:
        """Take in what the head made of the first frame, whose maps have no earlier mask."""
        self.queue_sample(frame, features, box, segmentation, 1.0)
        self._remembered_maps[:2] = self._remembered_maps[2:]
        self.update_model()

    def merge_reference(self, other: TargetScoreMaps, rate: float) -> None:
        """Take in the maps of another trusted frame. The anchor has no other samples, so it takes more."""
        anchor_rate = rate * (2 - rate)
        self._anchor_moments += anchor_rate * (other._anchor_moments - self._anchor_moments)
        self._histograms[0].merge_histograms(other._histograms[0], anchor_rate)
        self._histograms[1].merge_histograms(other._histograms[1], rate)
        for mean, value in zip(self._recent, other._recent, strict=True):
            update_moving_average(mean, value, rate)
        self._solve_recent()

    def compute_maps(self, frame: PatchSampler, features: RegionFeatures, box: Box) -> HeadInput:
        window = get_window(box)
        coarse = np.empty((CHANNELS, MAP_SIZE, MAP_SIZE), np.float32)
        self._evaluate_regressions(self._weights, features, window, coarse[:8])
        coarse[8:12] = self._remembered_maps
        _mark_borders(*window, frame.width, frame.height, coarse[12])

        fine = np.empty((FINE_CHANNELS, FINE_SIZE, FINE_SIZE), np.float32)
        patch = frame.extract_patch(window, FINE_SIZE)
        fine[:3] = _standardise_patch(np.atleast_3d(patch))
        bins = compute_pixel_bins(patch)
        fine[3], fine[4] = (histograms.compute_probability(bins) for histograms in self._histograms)
        return HeadInput(coarse, fine)

    def compute_target_probability(self, features: RegionFeatures, size: int) -> np.ndarray:
        """Return (size, size) values from 0 to 1: the mean of the anchor and the recent score."""
        scores = np.empty((1, size, size), np.float32)
        self._evaluate_regressions(self._probability_weights, features, features.region, scores)
        return scores[0].clip(0, 1)

    def _evaluate_regressions(
        self, weights: np.ndarray, features: RegionFeatures, window: Box, out: np.ndarray
    ) -> None:
        """Fill `out`, (regressions, size, size), with the regressions' values over `window`."""
        out[:] = BIAS_FEATURE * weights[:, -1:, None]
        start = 0
        for maps, shape in zip(features.layers, self._shapes, strict=True):
            layer_scores = weights[:, start : start + shape.channels] @ maps.reshape(shape.channels, -1)
            add_resampled(layer_scores, shape, features.region, window, out)
            start += shape.channels

    def queue_sample(
        self,
        frame: PatchSampler,
        features: RegionFeatures,
        box: Box,
        segmentation: Segmentation,
        learning_rate: float,
    ) -> None:
        """Make this the last frame. With a `learning_rate` above 0, the recent models learn from it too."""
        window = get_window(box)
        patch = frame.extract_patch(window, MAP_SIZE)
        mask = segmentation.resample(window, MAP_SIZE)
        self._remembered_maps[2] = mask
        self._remembered_maps[3] = _standardise_patch(np.atleast_3d(patch))[0]
        if learning_rate:
            self._pending_sample = ScoreMapSample(features, box, patch, mask, learning_rate)

    def _learn(self, sample: ScoreMapSample) -> None:
        features, box, patch, mask, rate = sample
        target = mask * NEAR_BOX
        weights = np.array([target + BOX_LABEL_WEIGHT * BOX_LABEL, 1 - np.maximum(target, BOX_LABEL)])
        far_rate = max(rate, FAR_BACKGROUND_RATE)
        bins = compute_pixel_bins(patch)
        self._histograms[1].add_sample(bins, weights, rate, far_rate)
        self._histograms[0].add_sample(bins, weights * IS_FAR_PIXEL, 0, FAR_BACKGROUND_RATE)
        cell_weights = np.array([cv2.resize(each, (SAMPLE_SIZE, SAMPLE_SIZE)) for each in weights])
        moments = self._compute_moments(features, box, cell_weights)
        for mean, value, each_rate in zip(self._recent, moments, (rate, rate, far_rate), strict=True):
            update_moving_average(mean, value, each_rate)
        self._solve_recent()

    def _compute_moments(self, features: RegionFeatures, box: Box, weights: np.ndarray) -> Moments:
        """`weights` is (2, SAMPLE_SIZE, SAMPLE_SIZE): of the target and of the background, at any scale."""
        channel_count = sum(shape.channels for shape in self._shapes)
        cells = np.zeros((channel_count + 1, SAMPLE_SIZE**2), np.float32)
        start = 0
        for maps, shape in zip(features.layers, self._shapes, strict=True):
            out = cells[start : start + shape.channels].reshape(-1, SAMPLE_SIZE, SAMPLE_SIZE)
            add_resampled(maps, shape, features.region, get_window(box), out)
            start += shape.channels
        cells[-1] = BIAS_FEATURE
        near, far = cells.compress(IS_NEAR_CELL, axis=1), cells.compress(~IS_NEAR_CELL, axis=1)
        target, background = weights.reshape(2, -1).compress(IS_NEAR_CELL, axis=1)
        moments = np.zeros((3, len(cells) + 3, len(cells)), np.float32)
        moments[0] = np.vstack([near, NEAR_LABELS]) @ (near * (target / target.sum())).T
        moments[1, :-3] = near @ (near * (background / background.sum())).T
        moments[2, :-3] = far @ far.T / far.shape[1]
        return Moments(*moments)

    def _solve_recent(self) -> None:
        recent, weights = self._recent, self._weights
        weights[ANCHOR_CHANNEL] = _solve_ridge(self._anchor_moments + 0.6 * recent.far_background)[0]
        weights[RECENT_CHANNEL : RECENT_CHANNEL + 3] = _solve_ridge(recent.sum_classes())
        weights[7] = _solve_ridge(recent.target + recent.far_background)[0]
        self._probability_weights = (weights[[ANCHOR_CHANNEL]] + weights[RECENT_CHANNEL]) / 2


def _solve_ridge(moments: np.ndarray) -> np.ndarray:
    """Return the (3, channels) weights. LAPACK's Cholesky solver takes a third of NumPy's time."""
    matrix = moments[:-3] + REGULARISATION * np.eye(len(moments) - 3, dtype=np.float32)
    return sposv(matrix.T, moments[-3:].T, overwrite_a=True)[1].T


@kernel
def _standardise_patch(patch: np.ndarray) -> np.ndarray:
    """Return brightness and two colour differences, with zero means and normalised contrast."""
    size, last = len(patch), patch.shape[2] - 1
    out = np.empty((3, size, size), np.float32)
    for y in range(size):
        for x in range(size):
            blue, red = np.float32(patch[y, x, 0]), np.float32(patch[y, x, last])
            green = np.float32(patch[y, x, last // 2])
            out[0, y, x], out[1, y, x], out[2, y, x] = (blue + green + red) / 3, red - green, blue - green
    values, squares = out.reshape(3, size * size), np.float32(0)
    for channel in range(3):
        total = np.float32(0)
        for i in range(size * size):
            total += values[channel, i]
        for i in range(size * size):
            values[channel, i] -= total / np.float32(size * size)
            squares += values[channel, i] * values[channel, i]
    values *= np.float32(0.5 / (np.sqrt(squares) / size + 4))
    return out


@kernel
def _mark_borders(x: float, y: float, w: float, h: float, width: int, height: int, out: np.ndarray) -> None:
    """Fill `out` with 1/2 inside the box and 0 outside it, minus 1 beyond the image."""
    for row in range(MAP_SIZE):
        for column in range(MAP_SIZE):
            x_fraction, y_fraction = (column + 0.5) / MAP_SIZE, (row + 0.5) / MAP_SIZE
            in_box = max(abs(x_fraction - 0.5), abs(y_fraction - 0.5)) < 0.5 / CONTEXT_FACTOR
            in_image = 0 <= x + x_fraction * w <= width and 0 <= y + y_fraction * h <= height
            out[row, column] = 0.5 * in_box + in_image - 1
