"""The step of the published trackers: extract, localise, score, scale, update."""

from .box_tracker import BoxTracker
from .context import InitContext
from .features.patch_sampler import PatchSampler
from .results import Result
from .target_model import TargetModel


class ShortTermTracker(BoxTracker[TargetModel]):
    """Searches only around the last box, and learns from every frame in which the target is not lost."""

    def _initialise_state(self, context: InitContext) -> None:
        self._is_out_of_view = False

    def _step(self, frame: PatchSampler) -> Result:
        predicted_box = self._predict_box()
        localization = self._model.localize(frame, predicted_box, self._timer)
        # Otherwise the background just inside the border would take the place of a target that leaves.
        visible_fraction = self._model.localizer.get_visible_fraction(predicted_box, frame)
        if self._is_out_of_view or visible_fraction < self._settings.confidence.min_visible_fraction:
            localization = self._reject_weak_return(localization)
        self._localization = localization
        score = self._confidence.normalise_score(localization.peak_score)
        self._is_out_of_view = score <= 0 and self._is_leaving_image(frame)
        if score > 0:
            self._confidence.add_score(localization.peak_score)
            self._update_motion(localization.box)
            self._box = self._model.estimate_box(frame, localization, self._timer)
            self._model.queue_samples(frame, localization, self._box, self._frame_index)
            self._timer.record_stage("learn")
        elif not self._is_out_of_view and self._confidence.is_worth_following(localization.peak_score):
            self._box = localization.box
        return self._report(frame, score)
