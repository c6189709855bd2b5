"""The mask of the object that clicks indicate."""

from collections.abc import Sequence

import numpy as np

from ..features.inference import LoadedNetwork
from ..features.patch_sampler import PatchSampler, PatchSamplerFactory
from ..geometry import Box, unite_boxes
from ..mask import Mask
from ..progress import ProgressCallback
from .candidates import MaskCandidate, list_candidates
from .networks import DEFAULT_CHECKPOINT, PROMPT_CROP_SIZE, PromptNetwork
from .prompts import Prompt, PromptLabel, fit_crop, list_corner_prompts, run_prompts

CONTEXT_FACTOR = 2.0
"""A crop's side over the object's longer side."""
MAX_ZOOM = 8.0
MIN_ZOOM = 4.0
"""The object is segmented again if a crop around it magnifies it by this factor."""
MIN_PLAUSIBLE_IOU = 0.1
MAX_CROP_FRACTION = 0.9
"""A mask with a lower predicted IoU, or that spans more of the crop along both axes, is the background."""


Clicks = Sequence[tuple[float, float, bool]]
"""Each is x, y and whether the point is inside the object."""


class ClickSegmenter:
    def __init__(self, checkpoint: str, device: str, progress: ProgressCallback) -> None:
        network = PromptNetwork(checkpoint or DEFAULT_CHECKPOINT, PROMPT_CROP_SIZE)
        self._network = LoadedNetwork(network, device, progress)

    def segment_clicks(self, image: np.ndarray, clicks: Clicks, box: Box | None, view: Box) -> Mask | None:
        bounds = Box(0, 0, *image.shape[1::-1])
        frame = PatchSamplerFactory(image, bounds).create_sampler(image)
        prompts = [Prompt(x, y, PromptLabel(is_inside)) for x, y, is_inside in clicks]
        points = [Box(x, y, 0, 0) for x, y, _ in clicks]
        if box:
            box = unite_boxes([box, *(Box(x, y, 0, 0) for x, y, is_inside in clicks if is_inside)])
            prompts = list_corner_prompts(box) + prompts
            crop = _surround_boxes([box, *points], CONTEXT_FACTOR, 0, bounds)
            best = self._find_best_mask(frame, crop, prompts, clicks)
        else:
            crop = _surround_boxes([view, *points], 1, 0, bounds)
            best = self._find_best_mask(frame, crop, prompts, clicks)
            size = max(crop[2:])
            near_crop = _surround_boxes(
                [*([best.box] if best else []), *points], CONTEXT_FACTOR, size / MAX_ZOOM, bounds
            )
            if MIN_ZOOM * max(near_crop[2:]) < size:
                best = self._find_best_mask(frame, near_crop, prompts, clicks) or best
        return best and best.create_mask((frame.width, frame.height))

    def _find_best_mask(
        self, frame: PatchSampler, crop: Box, prompts: list[Prompt], clicks: Clicks
    ) -> MaskCandidate | None:
        output = run_prompts(self._network, frame, crop, prompts)
        candidates = list_candidates(output, crop, crop)
        max_area = max((each.area for each in candidates if _is_plausible(each)), default=0)

        def rank_candidate(candidate: MaskCandidate) -> tuple[bool, int, float]:
            obeyed_count = sum(candidate.contains_point(x, y) == is_inside for x, y, is_inside in clicks)
            if not _is_plausible(candidate):
                return False, obeyed_count, -candidate.area
            # SAM is surest of parts, whereas a click usually means the whole.
            return True, obeyed_count, candidate.predicted_iou * (1 + candidate.area / max_area)

        return max(candidates, key=rank_candidate, default=None)


def _is_plausible(candidate: MaskCandidate) -> bool:
    box, crop = candidate.box, candidate.crop
    spans_crop = min(box.w / crop.w, box.h / crop.h) > MAX_CROP_FRACTION
    return candidate.predicted_iou >= MIN_PLAUSIBLE_IOU and not spans_crop


def _surround_boxes(boxes: list[Box], context_factor: float, min_size: float, bounds: Box) -> Box:
    box = unite_boxes(boxes)
    return fit_crop(box.centre, max(context_factor * max(box[2:]), min_size, 1), bounds)
