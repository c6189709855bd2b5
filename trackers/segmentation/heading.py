"""The target's in-plane orientation, from registration to keyframes and from its long axis.

Deformation and occlusion also register as small rotations, and their sum would be a random walk. So a
rotation reaches the heading only when its sum over the recent keyframes is significant. Two references
remove the remaining drift: the first frame, whenever it matches, and the long axis of an elongated target.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..box_estimation.score_maps import Segmentation
from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from ..mask import Mask
from ..parameters import Fraction
from .axis import Axis, measure_box_axis, measure_mask_axis
from .keyframe import Keyframe, Measurement, compute_window, extract_grey_patch

MIN_AXIS_TOLERANCE = 1.0
MAX_REST_ROTATION = 0.3
"""Both in degrees. A smaller change of the heading in one measurement does not end a rest."""


@dataclass(frozen=True, kw_only=True)
class HeadingConfig:
    min_correlation: Fraction = 0.5
    min_contrast: float = 0.33
    max_uncertainty: float = 16.0
    """In degrees. A measurement beyond any of these three limits is discarded."""
    keyframe_correlation: Fraction = 0.8
    """Below this, the frame becomes the keyframe. Above it, the first frame is the keyframe again."""
    first_frame_interval: int = 2
    """While another frame is the keyframe, the first is tried in one in this many measurements."""
    rest_frame_count: int = 15
    rest_interval: int = 4
    """After `rest_frame_count` frames with no sign of rotation, one in this many frames is measured."""
    min_significance: float = 3.0
    """The least ratio of the summed rotation to its uncertainty that changes the heading."""
    min_turn_step: float = 3.0
    """In degrees per measurement. A significant turn stays so while it is this fast."""
    evidence_decay: Fraction = 0.8
    """The weight of earlier rotations in that sum is multiplied by this at each keyframe."""
    axis_tolerance: float = 30.0
    """In degrees, at an elongation of 2. It is inversely proportional to (elongation - 1)²."""


DEFAULT_CONFIG = HeadingConfig()


class HeadingEstimator:
    """`heading` is in degrees, clockwise on screen, and continuous through full turns.

    It starts along the long axis of `mask`, from -90 to 90, or at 0 if `mask` is None. A `segmentation`
    keeps the background out of the keyframes.
    """

    def __init__(
        self,
        frame: PatchSampler,
        box: Box,
        mask: Mask | None,
        segmentation: Segmentation | None,
        config: HeadingConfig = DEFAULT_CONFIG,
    ) -> None:
        self._config = config
        self._first_box = box
        mask_axis = None if mask is None else measure_mask_axis(mask)
        self.heading = 0.0 if mask_axis is None else mask_axis.angle
        # The angles of these two axes are relative to the heading.
        self._first_mask_axis = None if mask_axis is None else self._subtract_heading(mask_axis)
        self._first_box_axis = self._subtract_heading(measure_box_axis(box))
        patch = extract_grey_patch(frame, box)
        self._keyframe = self._first_keyframe = Keyframe(
            patch, box, segmentation, compute_window(box), self.heading
        )
        # The raw heading includes the rotations that are not significant.
        self._raw_heading = self.heading
        self._velocity = 0.0
        self._is_turning = False
        self._pending_rotation = self._rotation_sum = self._variance_sum = 0.0
        self._measurement_count = self._frames_at_rest = self._frames_since_measurement = 0

    def update(
        self, frame: PatchSampler, box: Box, mask: Mask | None, segmentation: Segmentation | None
    ) -> float:
        """Return the heading in a frame in which the target is not lost."""
        self._frames_at_rest += 1
        self._frames_since_measurement += 1
        is_at_rest = self._frames_at_rest > self._config.rest_frame_count
        if not is_at_rest or self._frames_since_measurement >= self._config.rest_interval:
            previous_heading = self.heading
            self._update_heading(frame, box, mask, segmentation)
            self._frames_since_measurement = 0
            if abs(self.heading - previous_heading) > MAX_REST_ROTATION:
                self._frames_at_rest = 0
        return self.heading

    def _update_heading(
        self, frame: PatchSampler, box: Box, mask: Mask | None, segmentation: Segmentation | None
    ) -> None:
        config = self._config
        self._measurement_count += 1
        patch = extract_grey_patch(frame, box)
        measurement, raw_heading = self._measure_heading(patch)
        is_valid = self._is_valid(self._keyframe, measurement)
        uncertainty = measurement.uncertainty if is_valid else config.max_uncertainty
        rotation = math.remainder(raw_heading - self._keyframe.heading, 360)
        rotation_sum, variance_sum = self._rotation_sum + rotation, self._variance_sum + uncertainty**2
        if is_valid:
            significance = abs(rotation_sum) / math.sqrt(variance_sum)
            # A turn that is under way goes on through the keyframe's own heading, where the sum is small.
            is_fast = abs(raw_heading - self._raw_heading) > config.min_turn_step
            is_significant = significance > config.min_significance or (self._is_turning and is_fast)
            self._is_turning = is_significant and is_fast
            if not is_significant and significance > config.min_significance / 2:
                self._frames_at_rest = 0
            self.heading = raw_heading if is_significant else raw_heading - rotation - self._pending_rotation

        is_stale = measurement.correlation < config.keyframe_correlation
        axis_heading, tolerance = self._measure_axis(box, mask)
        is_first = self._keyframe is self._first_keyframe
        is_precise = is_first and is_valid and uncertainty < tolerance
        if not is_precise and (correction := _compute_correction(self.heading, axis_heading, tolerance)):
            self.heading += correction
            raw_heading += _compute_correction(raw_heading, axis_heading, tolerance)
            is_stale = is_stale or not is_first
        self._velocity = (raw_heading - self._raw_heading) / self._frames_since_measurement
        self._raw_heading = raw_heading

        if is_stale:
            decay = config.evidence_decay
            self._rotation_sum, self._variance_sum = decay * rotation_sum, decay**2 * variance_sum
            self._pending_rotation = decay * (raw_heading - self.heading)
            self._raw_heading = self.heading + self._pending_rotation
            # The upright box of a diagonal target is mostly background, which the first box may exclude.
            first_window = compute_window(self._first_box, self.heading - self._first_keyframe.heading)
            window = np.minimum(compute_window(box), first_window)
            self._keyframe = Keyframe(patch, box, segmentation, window, self._raw_heading)

    def _measure_heading(self, patch: np.ndarray) -> tuple[Measurement, float]:
        """Return the measurement and the raw heading. Revert to the first keyframe if that matches."""
        # With the full velocity, a periodic target could keep an aliased speed.
        predicted_heading, raw_heading = self._raw_heading + self._velocity / 2, self._raw_heading
        keyframe, first = self._keyframe, self._first_keyframe
        measurement = keyframe.measure_rotation(patch, predicted_heading, 1)
        min_correlation = self._config.keyframe_correlation
        if measurement.correlation < min_correlation and self._frames_since_measurement > 1:
            # The wider search has more false matches, so only a good one counts.
            candidate = keyframe.measure_rotation(patch, predicted_heading, self._frames_since_measurement)
            measurement = candidate if candidate.correlation >= min_correlation else measurement
        if self._is_valid(keyframe, measurement):
            raw_heading = _unwrap_angle(keyframe.heading + measurement.rotation, predicted_heading)
        if keyframe is not first and self._measurement_count % self._config.first_frame_interval == 0:
            candidate = first.measure_rotation(patch, raw_heading, 1)
            if candidate.correlation >= min_correlation and self._is_valid(first, candidate):
                self._keyframe = first
                self._pending_rotation = self._rotation_sum = self._variance_sum = 0.0
                return candidate, _unwrap_angle(first.heading + candidate.rotation, raw_heading)
        return measurement, raw_heading

    def _is_valid(self, keyframe: Keyframe, measurement: Measurement) -> bool:
        return (
            keyframe.contrast >= self._config.min_contrast
            and measurement.correlation >= self._config.min_correlation
            and measurement.uncertainty <= self._config.max_uncertainty
        )

    def _measure_axis(self, box: Box, mask: Mask | None) -> tuple[float, float]:
        """Return the heading, modulo 180 degrees, that the long axis implies, and its tolerance."""
        if mask is None:
            axis, first_axis = measure_box_axis(box), self._first_box_axis
        else:
            axis = measure_mask_axis(mask)
            self._first_mask_axis = first_axis = self._first_mask_axis or self._subtract_heading(axis)
        excess = min(axis.elongation, first_axis.elongation) - 1
        tolerance = MIN_AXIS_TOLERANCE + self._config.axis_tolerance / excess**2 if excess > 0 else math.inf
        return axis.angle - first_axis.angle, tolerance

    def _subtract_heading(self, axis: Axis) -> Axis:
        return Axis(axis.angle - self.heading, axis.elongation)


def _unwrap_angle(angle: float, reference: float) -> float:
    return angle + 360 * round((reference - angle) / 360)


def _compute_correction(heading: float, axis_heading: float, tolerance: float) -> float:
    """Return the least rotation that brings `heading` within `tolerance` of `axis_heading`, modulo 180."""
    error = math.remainder(axis_heading - heading, 180)
    return math.copysign(max(abs(error) - tolerance, 0.0), error)
