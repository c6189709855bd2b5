"""Finds the blobs around the targets, and assigns them jointly."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..geometry import Box
from .background import Background
from .contact import ContactConfig, Member, compute_deviation_cost, fit_contact
from .foreground import Blob, ForegroundConfig, find_blobs, measure_colour_distance, merge_palettes
from .pixels import Grid, PixelReader, find_overlaps, pad_box
from .target import SceneTarget, Sighting

MAX_SLOT_COUNT = 8
"""The most targets in one blob."""
SLOT_COST = 0.01
"""It makes the first slot of a blob the cheapest."""


@dataclass(frozen=True, kw_only=True)
class AssignmentConfig:
    """Costs are negative log likelihoods, and distances are in target lengths."""

    near_margin: float = 0.75
    far_margin: float = 3.0
    """Around the predicted box, in the first and the second search. Both grow with the uncertainty."""
    max_margin: float = 12.0
    """The second search of a new target reaches this far."""
    max_sample_count: int = 400_000
    """In one search. A larger region is sampled more coarsely."""
    min_sigma: float = 0.06
    speed_sigma: float = 0.4
    """A prediction is no more precise than `min_sigma` plus this fraction of its displacement."""
    min_mass_ratio: float = 0.3
    max_mass_ratio: float = 1.45
    """Of a blob to a target. A heavier blob holds something else too."""
    mass_sigma: float = 0.2
    """Of the logarithm of that ratio."""
    colour_sigma: float = 20.0
    """In grey levels."""
    turn_cost: float = 1.5
    """Of a reversed heading."""
    merged_cost: float = 1.5
    hidden_cost: float = 6.0
    """Of each target in a blob that is too heavy for one, and of each for which it is too light."""
    distractor_cost: float = 6.0
    """Of a blob that was seen while all targets near it were elsewhere."""
    miss_cost: float = 15.0
    max_near_cost: float = 7.0
    """A costlier assignment leads to the second search,"""
    max_sharp_cost: float = 11.0
    """and beyond this, to a third for blurred targets."""


class BlobAssigner:
    def __init__(
        self,
        config: AssignmentConfig,
        foreground: ForegroundConfig,
        contact: ContactConfig,
        reader: PixelReader,
    ) -> None:
        self._config = config
        self._foreground = foreground
        self._contact = contact
        self._reader = reader
        self._distractors = np.zeros(0, complex)
        """The centroids of the last frame's blobs that are known not to be targets."""

    def find_sightings(
        self, image: np.ndarray, background: Background, targets: list[SceneTarget]
    ) -> dict[SceneTarget, Sighting]:
        """Each of `targets` has a silhouette."""
        config = self._config
        windows = {target: self._get_window(target, config.near_margin) for target in targets}
        searches = [self._search(image, background, group, windows) for group in _group_by_overlap(windows)]
        if missed := [t for search in searches for t in search.get_costly_targets(config.max_near_cost)]:
            windows |= {target: self._get_window(target, config.far_margin) for target in missed}
            first_searches, searches = searches, []
            for group in _group_by_overlap(windows):
                if set(group).isdisjoint(missed):
                    searches += [search for search in first_searches if search.targets[0] in group]
                    continue
                search = self._search(image, background, group, windows)
                if search.has_lone_target(search.get_costly_targets(config.max_sharp_cost)):
                    blurred = self._search(image, background, group, windows, is_blurred=True)
                    search = min(search, blurred, key=lambda each: each.costs.sum())
                searches.append(search)

        sightings: dict[SceneTarget, Sighting] = {}
        distractors = []
        for search in searches:
            for blob, members in search.members.items():
                sightings |= self._create_sightings(blob, members, len(search.blobs) > 1)
            is_complete = all(
                t in sightings and not sightings[t].covered_fraction > 0.5 for t in search.targets
            )
            length = min(target.length for target in search.targets)
            distractors += [
                blob.centroid
                for blob in search.blobs
                if blob not in search.members and (is_complete or self._is_distractor(blob, length))
            ]
        self._distractors = np.array(distractors, complex)
        return sightings

    def _get_sigma(self, target: SceneTarget) -> float:
        config = self._config
        floor = config.min_sigma * target.length + config.speed_sigma * abs(target.motion.step)
        return math.hypot(target.motion.sigma, floor)

    def _get_window(self, target: SceneTarget, margin: float) -> Box:
        config = self._config
        if target.update_count == 0 and margin == config.far_margin:
            margin = config.max_margin
        # The uncertainty, like a bounce, can move the target further than the margin.
        extra = margin * min(self._get_sigma(target), 2 * target.length)
        return pad_box(
            target.predicted_box, min(margin * target.length + extra, config.max_margin * target.length)
        )

    def _is_distractor(self, blob: Blob, length: float) -> bool:
        return bool(len(self._distractors) and np.abs(self._distractors - blob.centroid).min() < length / 2)

    def _search(
        self,
        image: np.ndarray,
        background: Background,
        targets: list[SceneTarget],
        windows: dict[SceneTarget, Box],
        is_blurred: bool = False,
    ) -> _Search:
        config, foreground = self._config, self._foreground
        silhouettes = [target.silhouette for target in targets if target.silhouette]
        region = _enclose_boxes([windows[target] for target in targets])
        area = region.compute_intersection_area(Box(0, 0, *self._reader.image_size))
        stride = max(
            min(each.stride for each in silhouettes), math.ceil(math.sqrt(area / config.max_sample_count))
        )
        grid = Grid.from_box(region, self._reader.image_size, stride)
        palettes = [each.palette for each in silhouettes]
        blobs = find_blobs(
            foreground,
            grid,
            self._reader.read_pixels(image, grid),
            background.read_pixels(grid),
            merge_palettes(foreground, palettes) if len(palettes) > 1 else palettes[0],
            foreground.min_blurred_opacity if is_blurred else foreground.min_opacity,
            config.min_mass_ratio * min(each.mass for each in silhouettes),
        )
        slot_count = min(len(targets), MAX_SLOT_COUNT)
        costs = np.full((len(targets), len(blobs), slot_count), np.inf)
        centroids = np.array([blob.centroid for blob in blobs], complex)
        for row, target in enumerate(targets):
            x, y, w, h = windows[target]
            is_near = (abs(centroids.real - x - w / 2) < w / 2) & (abs(centroids.imag - y - h / 2) < h / 2)
            for column in np.flatnonzero(is_near):
                costs[row, column] = self._compute_slot_costs(target, blobs[column], slot_count)
        costs = np.hstack([costs.reshape(len(targets), -1), np.full((len(targets),) * 2, config.miss_cost)])
        rows, columns = _solve_assignment(costs)
        members = defaultdict(list)
        for target, column in zip(targets, columns.tolist(), strict=True):
            if column < len(blobs) * slot_count:
                members[blobs[column // slot_count]].append(target)
        return _Search(targets, costs[rows, columns], blobs, members)

    def _compute_slot_costs(self, target: SceneTarget, blob: Blob, slot_count: int) -> list[float]:
        """Return the cost of `target` as the first, second and each further target in `blob`."""
        config, silhouette = self._config, target.silhouette
        assert silhouette
        mass_ratio = blob.mass / silhouette.mass
        if mass_ratio < config.min_mass_ratio:
            return [math.inf] * slot_count
        sigma = self._get_sigma(target)
        distance = abs(blob.centroid - target.motion.position)
        if mass_ratio > config.max_mass_ratio:
            gap = float(np.abs(blob.points - target.motion.position).min())
            # The pose is searched for near the prediction only.
            if gap > target.length:
                return [math.inf] * slot_count
            cost = config.merged_cost + compute_deviation_cost((gap + 0.1 * distance) / sigma)
        else:
            colour_distance = measure_colour_distance(blob.colour, silhouette.colour)
            deviations = [
                distance / sigma,
                math.log(mass_ratio) / config.mass_sigma,
                colour_distance / config.colour_sigma,
            ]
            cost = compute_deviation_cost(np.array(deviations)).sum()
            cost += config.turn_cost * abs(silhouette.measure_turn(blob)) / math.pi * 2
        if distance > target.length / 2 and self._is_distractor(blob, target.length):
            cost += config.distractor_cost
        # A target can be hidden only by one that is where it was predicted.
        hidden_cost = config.hidden_cost if distance < target.length else config.miss_cost
        deficits = (min(max(2 * (slot + 0.5 - mass_ratio), 0), 1) for slot in range(1, slot_count))
        return [float(cost), *(float(cost) + hidden_cost * deficit + SLOT_COST for deficit in deficits)]

    def _create_sightings(
        self, blob: Blob, targets: list[SceneTarget], has_rivals: bool
    ) -> dict[SceneTarget, Sighting]:
        members = [
            Member(target.silhouette, target.motion.position, target.motion.sigma, target.length)
            for target in targets
            if target.silhouette
        ]
        if len(members) == 1 and blob.mass <= self._config.max_mass_ratio * members[0].silhouette.mass:
            return {targets[0]: Sighting(blob, has_rivals=has_rivals)}
        return {
            target: Sighting(blob, *fit, tuple(other for other in targets if other is not target), has_rivals)
            for target, fit in zip(targets, fit_contact(self._contact, blob, members), strict=True)
        }


@dataclass(frozen=True)
class _Search:
    """The best assignment in one region."""

    targets: list[SceneTarget]
    costs: np.ndarray
    blobs: list[Blob]
    members: dict[Blob, list[SceneTarget]]

    def has_lone_target(self, targets: list[SceneTarget]) -> bool:
        """Return whether any of `targets` shares no blob with another."""
        return bool(set(targets).difference(*(group for group in self.members.values() if len(group) > 1)))

    def get_costly_targets(self, max_cost: float) -> list[SceneTarget]:
        return [target for target, cost in zip(self.targets, self.costs, strict=True) if cost > max_cost]


def _solve_assignment(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(costs) == 1:
        return np.zeros(1, int), costs.argmin(axis=1)
    # Imported here, since it would delay the start of a single target.
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(costs)


def _group_by_overlap(windows: dict[SceneTarget, Box]) -> list[list[SceneTarget]]:
    if len(windows) < 2:
        return [[target] for target in windows]
    from scipy.sparse.csgraph import connected_components

    count, labels = connected_components(find_overlaps(list(windows.values())), directed=False)
    groups: list[list[SceneTarget]] = [[] for _ in range(count)]
    for target, label in zip(windows, labels, strict=True):
        groups[label].append(target)
    return groups


def _enclose_boxes(boxes: list[Box]) -> Box:
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    return Box(
        left, top, max(box.x + box.w for box in boxes) - left, max(box.y + box.h for box in boxes) - top
    )
