"""Chooses a target's result from its tracker's, its blob and its predicted motion.

The tracker leads until it fails, so that a target which it follows keeps its precision.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..geometry import Box
from ..mask import Mask
from ..results import Result, State
from ..segmentation.rotated_box import fit_rotated_box
from .pixels import get_centre
from .silhouette import Silhouette
from .target import SceneTarget, Sighting

BLOB_CONFIDENCE = 0.95
UNCERTAIN_CONFIDENCE = 0.5
PREDICTION_CONFIDENCE = 0.25


@dataclass(frozen=True, kw_only=True)
class ArbitrationConfig:
    """Distances are in target sizes. See SceneTarget for reliability and purity."""

    rate: float = 0.2
    """Per search, of the reliability and the purity."""
    initial_reliability: float = 0.75
    min_reliability: float = 0.65
    """Above it, a blob replaces a tracker that has failed."""
    min_filling_reliability: float = 0.5
    """Above it, any blob gives an uncertain position while the tracker is lost."""
    initial_purity: float = 0.6
    min_purity: float = 0.8
    """Above it, a blob also overrules a confident tracker, and then spares it."""
    max_clutter: float = 0.1
    """Of a pure blob."""
    max_mass_ratio: float = 1.45
    """Of a blob to the targets in it."""
    max_mass_change: float = 1.8
    """A factor, since the silhouette was made. A blob that has changed more overrules no tracker,"""
    max_overruling_mass_change: float = 1.35
    """and beyond this, none that reports `tracked`."""
    max_disagreement: float = 0.25
    max_confident_disagreement: float = 0.45
    """Between the centres of the tracker's box and the blob's. The second is for a target that is alone,"""
    high_confidence: float = 0.97
    """and whose tracker is more confident than this."""
    max_rigid_deformation: float = 1.15
    """A factor of the elongation. A tracker gains no precision on a target that bends more, so among other
    blobs it is spared without having failed."""
    min_fast_step: float = 1.0
    """Per frame. A faster target is blurred, which biases a tracker but not a centroid."""
    blob_sigma: float = 0.02
    tracker_sigma: float = 0.05
    covered_sigma: float = 0.12
    """The errors of the measurements. The last is added for a target that others cover entirely."""
    blob_noise: float = 1.5
    tracker_noise: float = 0.15
    """The least process noise of the motion model, which smooths a tracker's box more than a blob."""
    max_covered_fraction: float = 0.5
    """A target that is covered more is uncertain."""
    max_coasting_s: float = 0.3
    """For this long, a target whose blob has vanished is reported at its predicted position."""
    occlusion_gate: float = 0.12
    max_occluded_fraction: float = 0.4
    """An occluded target's tracker is believed this near to the prediction, if no more is covered."""


class Arbiter:
    def __init__(self, config: ArbitrationConfig, image_size: tuple[int, int]) -> None:
        self._config = config
        self._image_size = image_size

    def set_silhouette(self, target: SceneTarget, silhouette: Silhouette | None) -> None:
        target.motion.position += target.box_offset
        target.silhouette = silhouette
        target.motion.position -= target.box_offset
        target.reliability = self._config.initial_reliability
        target.purity = self._config.initial_purity
        _align_heading(target, target.result)

    def can_spare_tracker(self, target: SceneTarget) -> bool:
        config, silhouette = self._config, target.silhouette
        assert silhouette
        is_unchanged = silhouette.mass_change < config.max_overruling_mass_change
        return target.follows_blob and target.purity > config.min_purity and is_unchanged

    def record_search(self, target: SceneTarget, sighting: Sighting | None) -> None:
        """Take in the outcome of a search for the target's silhouette."""
        config, silhouette = self._config, target.silhouette
        assert silhouette
        is_explained = sighting is not None and self._is_explained(target, sighting)
        target.reliability += config.rate * (is_explained - target.reliability)
        if sighting is None:
            return
        # A contact says nothing for the purity, but clutter counts against it.
        if not (is_pure := self._is_pure(sighting)) or sighting.pose is None:
            target.purity += config.rate * (is_pure - target.purity)
        if sighting.pose:
            silhouette.move_to(sighting.pose)
        else:
            silhouette.learn_blob(sighting.blob)

    def choose_result(self, target: SceneTarget, sighting: Sighting | None, result: Result | None) -> Result:
        """Also correct the target's motion. `result` is the tracker's, or None if it was spared."""
        target.was_predicted = False
        if sighting and (result is None or self._prefers_blob(target, sighting, result)):
            if result and target.silhouette and target.purity > self._config.min_purity:
                target.silhouette.accept_mass()
            target.follows_blob = True
            result = self._accept_blob(target, sighting)
        elif sighting and result and self._can_fill_loss(target, result):
            target.follows_blob = False
            result = mark_uncertain(self._accept_blob(target, sighting))
        else:
            assert result
            result = self._accept_tracker(target, result)
            if sighting:
                _align_heading(target, result)
        return mark_uncertain(result) if target.doubt_s > 0 else result

    def predict_result(self, target: SceneTarget) -> Result:
        target.was_predicted = True
        return Result(target.predicted_box, PREDICTION_CONFIDENCE, State.UNCERTAIN)

    def _is_explained(self, target: SceneTarget, sighting: Sighting) -> bool:
        mass = sum(each.silhouette.mass for each in (target, *sighting.companions) if each.silhouette)
        return sighting.blob.mass <= self._config.max_mass_ratio * mass

    def _is_pure(self, sighting: Sighting) -> bool:
        return sighting.blob.clutter <= self._config.max_clutter

    def _prefers_blob(self, target: SceneTarget, sighting: Sighting, result: Result) -> bool:
        config, silhouette = self._config, target.silhouette
        assert silhouette
        is_trusted = target.purity > config.min_purity
        if target.reliability < config.min_reliability:
            return False
        distance = silhouette.box.measure_distance(result.box)
        if is_trusted and sighting.has_rivals and silhouette.deformation > config.max_rigid_deformation:
            return True
        if sighting.pose:
            return is_trusted and (result.state is not State.TRACKED or distance > config.max_disagreement)
        is_fast = target.result.box.measure_distance(silhouette.box) > config.min_fast_step
        is_alike = silhouette.mass_change < config.max_overruling_mass_change and self._is_pure(sighting)
        if is_fast and is_alike and (distance < config.max_disagreement or result.state is not State.TRACKED):
            return True
        if result.state is State.TRACKED:
            is_confident = result.confidence > config.high_confidence
            limit = config.max_confident_disagreement if is_confident else config.max_disagreement
            return (
                is_trusted and distance > limit and silhouette.mass_change < config.max_overruling_mass_change
            )
        if silhouette.mass_change > config.max_mass_change and not is_trusted:
            return False
        has_failed = target.follows_blob or result.state is State.LOST or distance > config.max_disagreement
        return is_trusted or (has_failed and self._is_pure(sighting))

    def _can_fill_loss(self, target: SceneTarget, result: Result) -> bool:
        """A blob in clutter is better than no position, but must not disturb the tracker's own search."""
        return result.state is State.LOST and target.reliability >= self._config.min_filling_reliability

    def _accept_blob(self, target: SceneTarget, sighting: Sighting) -> Result:
        config, silhouette = self._config, target.silhouette
        assert silhouette
        sigma = config.blob_sigma + config.covered_sigma * sighting.covered_fraction
        target.motion.correct(silhouette.pose.centroid, sigma * target.size, config.blob_noise * target.size)
        target.missing_s = 0.0
        result = Result(silhouette.box, BLOB_CONFIDENCE, State.TRACKED)
        if target.gives_heading and silhouette.has_heading:
            result = replace(result, heading=target.heading_offset + math.degrees(silhouette.pose.angle))
        if target.gives_masks and (mask := _render_mask(silhouette, self._image_size)):
            result = replace(result, mask=mask, rotated_box=fit_rotated_box(mask, result.box))
        is_certain = (
            sighting.covered_fraction <= config.max_covered_fraction
            and self._is_explained(target, sighting)
            and (self._is_pure(sighting) or target.purity > config.min_purity)
        )
        return result if is_certain else mark_uncertain(result)

    def _accept_tracker(self, target: SceneTarget, result: Result) -> Result:
        config, motion = self._config, target.motion
        position = get_centre(result.box) - target.box_offset
        if target.is_occluded:
            is_plausible = (
                result.state is State.TRACKED
                and target.occluded_fraction < config.max_occluded_fraction
                and abs(position - motion.position) < config.occlusion_gate * target.size
            )
            is_found = is_plausible or result.confidence > config.high_confidence
        else:
            is_found = (
                result.state is State.TRACKED if target.follows_blob else result.state is not State.LOST
            )
        if is_found:
            if target.follows_blob and result.heading is not None and target.result.heading is not None:
                # The tracker has missed the turns that the blob has made.
                target.tracker_turn = 360 * round((target.result.heading - result.heading) / 360)
            target.follows_blob = False
            target.missing_s = 0.0
            motion.correct(position, config.tracker_sigma * target.size, config.tracker_noise * target.size)
        elif target.is_occluded or (target.follows_blob and target.missing_s < config.max_coasting_s):
            if target.predicted_box.compute_intersection_area(Box(0, 0, *self._image_size)):
                return self.predict_result(target)
        else:
            target.follows_blob = False
            motion.stop()
        if target.tracker_turn and result.heading is not None:
            return replace(result, heading=result.heading + target.tracker_turn)
        return result


def mark_uncertain(result: Result) -> Result:
    if result.state is not State.TRACKED:
        return result
    return replace(result, state=State.UNCERTAIN, confidence=UNCERTAIN_CONFIDENCE)


def _align_heading(target: SceneTarget, result: Result) -> None:
    if target.silhouette and result.heading is not None and result.state is State.TRACKED:
        target.heading_offset = result.heading - math.degrees(target.silhouette.pose.angle)


def _render_mask(silhouette: Silhouette, image_size: tuple[int, int]) -> Mask | None:
    points = silhouette.get_points(silhouette.pose)
    columns, rows = np.floor(points.real).astype(int), np.floor(points.imag).astype(int)
    is_inside = (columns >= 0) & (columns < image_size[0]) & (rows >= 0) & (rows < image_size[1])
    if not is_inside.any():
        return None
    columns, rows = columns[is_inside], rows[is_inside]
    left, top = int(columns.min()), int(rows.min())
    pixels = np.zeros((rows.max() - top + 1, columns.max() - left + 1), np.uint8)
    pixels[rows - top, columns - left] = 1
    # Closing fills the gaps between the samples.
    size = 2 * silhouette.sample_stride + 1
    padded = cv2.morphologyEx(np.pad(pixels, size), cv2.MORPH_CLOSE, np.ones((size, size), np.uint8))
    return Mask(padded[size:-size, size:-size] > 0, left, top, image_size)
