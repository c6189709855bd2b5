"""Applies a filter to the whole frame, one tile at a time."""

import math
from collections.abc import Iterable

import numpy as np

from ..appearance.correlation_filter import CorrelationFilter
from ..features.patch_sampler import PatchSampler
from ..geometry import Box, RelativeSize, get_search_region
from ..numeric.peak import PeakFinder
from ..runtime.jit import kernel
from .candidates import Proposal

MAX_TILES_PER_AXIS = 64
EXCLUSION_RADIUS = 0.6
"""In box widths and heights, around the centre of an excluded box."""


class Scanner:
    """A tile is the search region of a box, without the window, so that all of it counts equally.

    Low-resolution features are enough, since proposals are verified.
    """

    def __init__(self, correlation_filter: CorrelationFilter, relative_target_size: RelativeSize) -> None:
        self._filter = correlation_filter
        self._relative_target_size = relative_target_size
        self._encoder = correlation_filter.encoder.create_low_resolution()
        self._finder = PeakFinder(correlation_filter.grid.size)
        self._positions = np.fft.fftfreq(correlation_filter.grid.size)

    def scan_tile(
        self, frame: PatchSampler, box: Box, excluded: Iterable[Box] = (), max_offset: float = 0.5
    ) -> Proposal:
        """Return the best position within `max_offset` search regions of `box` that is on no excluded box."""
        region = get_search_region(box, self._relative_target_size)
        maps = self._encoder.extract_maps(lambda size: frame.extract_patches([region], size))
        scores = self._finder.compute_scores(
            self._filter.respond(self._encoder.encode_maps(maps, windowed=False)[0])
        )
        offsets = np.array([region.compute_offset(other) for other in excluded]).reshape(-1, 2)
        row, column, score = find_best_cell(
            scores, self._positions, max_offset, offsets, *self._relative_target_size
        )
        dx, dy = float(self._positions[column]) * region.w, float(self._positions[row]) * region.h
        return Proposal(box.translate_by(dx, dy), score)

    def compute_tile_centres(self, bounds: Box, box: Box) -> np.ndarray:
        """Return (tiles, 2) centres that cover `bounds`, nearest to `box` first. Tiles overlap by one box."""
        region = get_search_region(box, self._relative_target_size)
        axes = []
        for length, step in ((bounds.w, region.w - box.w), (bounds.h, region.h - box.h)):
            count = math.ceil(length / max(step, length / MAX_TILES_PER_AXIS))
            axes.append((np.arange(count) + 0.5) * length / count)
        centres = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        order = np.argsort(-np.linalg.norm(centres - box.centre, axis=1), kind="stable")
        return centres[order[::-1]]


@kernel
def find_best_cell(
    scores: np.ndarray,
    positions: np.ndarray,
    max_offset: float,
    excluded: np.ndarray,
    width: float,
    height: float,
) -> tuple[int, int, float]:
    """Return the row, column and score of the best allowed cell. Lengths are in search regions."""
    best = 0, 0, -1.0
    for row, y in enumerate(positions):
        for column, x in enumerate(positions):
            if scores[row, column] > best[2] and max(abs(x), abs(y)) <= max_offset:
                for i in range(len(excluded)):
                    is_near_x = abs(x - excluded[i, 0]) < EXCLUSION_RADIUS * width
                    if is_near_x and abs(y - excluded[i, 1]) < EXCLUSION_RADIUS * height:
                        break
                else:
                    best = row, column, np.float64(scores[row, column])
    return best


class TileSweep:
    """Cycles through the nearest `max_tiles` tiles, each pass at the next of the `size_factors`."""

    def __init__(
        self,
        scanner: Scanner,
        bounds: Box,
        box: Box,
        size_factors: tuple[float, ...],
        max_tiles: int | None = None,
    ) -> None:
        self._scanner = scanner
        self._bounds = bounds
        self._box = box
        self._size_factors = size_factors
        self._max_tiles = max_tiles
        self._pass_count = 0
        self._remaining_centres = np.empty((0, 2))
        self._tile_box = box

    def take_tiles(self, count: int, next_box: Box | None = None) -> list[Box]:
        """Return the next tiles, fewer if a pass ends. Later passes are centred on `next_box`."""
        if not len(self._remaining_centres):
            factor = self._size_factors[self._pass_count % len(self._size_factors)]
            self._tile_box = self._box.scale_by(factor, factor)
            centres = self._scanner.compute_tile_centres(self._bounds, self._tile_box)
            self._remaining_centres = centres[: self._max_tiles]
            self._pass_count += 1
        centres, self._remaining_centres = np.split(self._remaining_centres, [count])
        self._box = next_box or self._box
        return [Box.from_centre(x, y, self._tile_box.w, self._tile_box.h) for x, y in centres.tolist()]
