"""Tracks the targets of one image jointly, above trackers that each know only their own target."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..base import validate_image
from ..geometry import Box
from ..guidance import NO_GUIDANCE, Guidance
from ..results import Result, State
from .arbitration import Arbiter, ArbitrationConfig
from .assignment import AssignmentConfig, BlobAssigner
from .background import BackgroundConfig
from .camera import CameraConfig
from .contact import ContactConfig
from .foreground import ForegroundConfig
from .motion import MotionConfig, MotionModel
from .pixels import PixelReader, get_centre
from .relations import RelationConfig, find_doubts, find_occlusions, link_target, select_distractors
from .silhouette import SilhouetteConfig, create_silhouette
from .target import SceneTarget, Sighting
from .view import View

DEFAULT_INTERVAL_S = 1 / 30
MIN_INTERVAL_S = 1e-6

Sightings = dict[SceneTarget, Sighting]
TrackerRunner = Callable[[dict[int, Guidance]], dict[int, Result]]
"""Updates the trackers with these target ids, each under its guidance."""


@dataclass(frozen=True, kw_only=True)
class SceneConfig:
    acquisition_interval: int = 30
    """Frames between attempts to find a missing silhouette: a multiple of `search_interval`."""
    discard_reliability: float = 0.1
    """A silhouette is discarded below this, if the tracker follows the target without it."""
    search_interval: int = 5
    """Frames between searches of the foreground while a single target's tracker is confident,"""
    first_search_count: int = 4
    """after this many frames that each have one."""
    min_guided_step: float = 1.0
    """In target sizes per frame. The search for a faster target is centred on its predicted position."""

    arbitration: ArbitrationConfig = field(default_factory=ArbitrationConfig)
    assignment: AssignmentConfig = field(default_factory=AssignmentConfig)
    background: BackgroundConfig = field(default_factory=BackgroundConfig)
    camera: CameraConfig = field(default_factory=CameraConfig)
    contact: ContactConfig = field(default_factory=ContactConfig)
    foreground: ForegroundConfig = field(default_factory=ForegroundConfig)
    motion: MotionConfig = field(default_factory=MotionConfig)
    relations: RelationConfig = field(default_factory=RelationConfig)
    silhouette: SilhouetteConfig = field(default_factory=SilhouetteConfig)


class Scene:
    """It holds no tracker, so the caller decides where they run. It uses no later frame than the current."""

    def __init__(self, image: np.ndarray, time: float | None, config: SceneConfig | None = None) -> None:
        """Each `time` is that of its image, in seconds. With None, frames are DEFAULT_INTERVAL_S apart."""
        self._config = config = config or SceneConfig()
        self._reader = PixelReader(image)
        self._arbiter = Arbiter(config.arbitration, self._reader.image_size)
        self._targets: dict[int, SceneTarget] = {}
        self.reset_view(image, time)

    def __contains__(self, target_id: int) -> bool:
        return target_id in self._targets

    def validate_image(self, image: np.ndarray) -> None:
        if (size := validate_image(image)) != self._reader.image_size:
            sizes = "{}x{}, but the targets were added in {}x{}".format(*size, *self._reader.image_size)
            raise ValueError(f"the image is {sizes}: resize the image, or remove all targets")

    def reset_view(self, image: np.ndarray, time: float | None) -> None:
        """Forget all earlier images, but not the targets."""
        config = self._config
        self._view = View(config.camera, config.background, self._reader, image)
        self._assigner = BlobAssigner(config.assignment, config.foreground, config.contact, self._reader)
        self._time = time

    def add_target(
        self,
        target_id: int,
        image: np.ndarray,
        time: float | None,
        result: Result,
        first_box: Box | None = None,
    ) -> None:
        """Start from the tracker's `result` on `image`. `first_box` is that of a resumed tracker."""
        self.validate_image(image)
        box = result.box
        motion = self._create_motion(box)
        gives_masks, gives_heading = result.mask is not None, result.heading is not None
        target = SceneTarget(first_box or box, result, time, motion, gives_masks, gives_heading)
        self.remove_target(target_id)
        link_target(self._config.relations, target, list(self._targets.values()))
        self._targets[target_id] = target
        if result.state is not State.LOST:
            self._view.erase_target(image, target)
            self._acquire_silhouette(image, target)

    def remove_target(self, target_id: int) -> None:
        if target := self._targets.pop(target_id, None):
            self._view.forget_target(target)
            target.unlink()

    def update(
        self, image: np.ndarray, time: float | None, target_ids: Sequence[int], run_trackers: TrackerRunner
    ) -> dict[int, Result]:
        """Return the results of `target_ids`. The tracker of an id that was not added runs unguided."""
        self.validate_image(image)
        guidance = dict.fromkeys(target_ids, NO_GUIDANCE)
        if not (targets_by_id := self._select_targets(target_ids)):
            return run_trackers(guidance)
        targets = list(targets_by_id.values())
        self._predict_targets(image, time, targets)
        is_search_due = self._is_search_due(targets)
        sightings = self._search_foreground(image, targets) if is_search_due else {}

        positions = np.array([target.motion.position for target in targets])
        for target_id, target in targets_by_id.items():
            if target in sightings and self._arbiter.can_spare_tracker(target):
                del guidance[target_id]
            else:
                distractors = select_distractors(self._config.relations, target, targets, positions)
                guidance[target_id] = self._create_guidance(target, target in sightings, distractors)
        results = run_trackers(guidance)
        if not is_search_due and any(results[key].state is not State.TRACKED for key in targets_by_id):
            sightings = self._search_foreground(image, targets)

        find_doubts(self._config.relations, sightings)
        for target_id, target in targets_by_id.items():
            target.result = self._arbiter.choose_result(target, sightings.get(target), results.get(target_id))
            results[target_id] = target.result
        if is_search_due:
            self._learn_frame(image, targets)
        for target in targets:
            target.update_count += 1
        return {target_id: results[target_id] for target_id in target_ids}

    def _select_targets(self, target_ids: Sequence[int]) -> dict[int, SceneTarget]:
        targets = {key: self._targets[key] for key in target_ids if key in self._targets}
        for target in targets.values():
            target.is_independent |= bool(target.copies)
        return {key: target for key, target in targets.items() if not target.is_independent}

    def _predict_targets(self, image: np.ndarray, time: float | None, targets: list[SceneTarget]) -> None:
        shift = self._view.estimate_shift(image)
        for target in targets:
            interval_s = DEFAULT_INTERVAL_S
            if time is not None and target.time is not None:
                interval_s = max(abs(time - target.time), MIN_INTERVAL_S)
            turn = target.silhouette.turn if target.silhouette and target.follows_blob else 0.0
            # The shift is from the scene's last frame, which a target that was paused has not seen.
            target.motion.predict(interval_s, shift if target.time == self._time else 0j, turn)
            target.time = time
            target.missing_s += interval_s
            target.doubt_s -= interval_s
        self._time = time
        find_occlusions(self._config.relations, targets)

    def _is_search_due(self, targets: list[SceneTarget]) -> bool:
        config, count = self._config, targets[0].update_count
        is_scheduled = count < config.first_search_count or count % config.search_interval == 0
        return is_scheduled or len(targets) > 1 or targets[0].follows_blob

    def _search_foreground(self, image: np.ndarray, targets: list[SceneTarget]) -> Sightings:
        self._view.validate_background(image, targets)
        targets = [target for target in targets if target.silhouette]
        if not (self._view.background and targets):
            return {}
        sightings = self._assigner.find_sightings(image, self._view.background, targets)
        for target in targets:
            self._arbiter.record_search(target, sightings.get(target))
        return sightings

    def _create_guidance(
        self, target: SceneTarget, is_sighted: bool, distractors: tuple[Box, ...]
    ) -> Guidance:
        centre = None
        if target.follows_blob and target.silhouette and is_sighted:
            centre = target.silhouette.box.centre
        elif target.follows_blob or target.is_occluded or target.was_predicted or self._is_fast(target):
            centre = target.predicted_box.centre
        return Guidance(centre, target.is_occluded, distractors)

    def _is_fast(self, target: SceneTarget) -> bool:
        """Return whether the camera, or the target's steady motion, takes it out of the tracker's reach."""
        min_step = self._config.min_guided_step
        is_predictable = target.motion.is_steady or abs(target.motion.step) < min_step * target.size / 2
        step = target.result.box.measure_distance(target.predicted_box)
        return is_predictable and step > min_step and target.result.state is State.TRACKED

    def _create_motion(self, box: Box) -> MotionModel:
        return MotionModel(self._config.motion, get_centre(box), math.sqrt(box.w * box.h))

    def _learn_frame(self, image: np.ndarray, targets: list[SceneTarget]) -> None:
        config = self._config
        if not (background := self._view.background):
            return
        for target in targets:
            if target.result.state is State.TRACKED and not target.follows_blob:
                if target.silhouette and target.reliability < config.discard_reliability:
                    self._arbiter.set_silhouette(target, None)
                is_due = target.update_count and target.update_count % config.acquisition_interval == 0
                if is_due and not target.silhouette:
                    self._acquire_silhouette(image, target)
        background.update_rows(image, [target.result.box for target in self._targets.values()])

    def _acquire_silhouette(self, image: np.ndarray, target: SceneTarget) -> None:
        config = self._config
        if background := self._view.background:
            silhouette = create_silhouette(
                config.silhouette, config.foreground, self._reader, image, background, target.result.box
            )
            self._arbiter.set_silhouette(target, silhouette)
