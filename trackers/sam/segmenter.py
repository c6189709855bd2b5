"""SAM with the memory of one target, on a crop around the box where the target is expected."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from ..features.inference import LoadedNetwork, Pending
from ..features.patch_sampler import PatchSampler
from ..geometry import Box
from ..mask import Mask, fill_box
from ..parameters import Positive
from ..progress import ProgressCallback
from .candidates import BACKGROUND_LOGIT, MaskCandidate, clear_outside, list_candidates
from .memory import ENTRY_COUNT, MemoryEntry, SamMemory
from .networks import PROMPT_CROP_SIZE, MemoryNetwork, PromptNetwork, SamOutput, TrackingNetwork
from .prompts import fit_crop, list_corner_prompts, run_prompts

VISIBILITY_MARGIN = 1.0
"""On a crop, the object logit is above 0 for most backgrounds too."""


@dataclass(frozen=True, kw_only=True)
class SegmenterConfig:
    context_factor: Positive = 2.6
    """The crop's side over the square root of the box's area."""
    length_factor: Positive = 1.6
    """The crop's side is at least this many times the box's longer side."""
    min_crop_size: Positive = 64.0
    """In pixels of the image."""
    overlap_weight: float = 0.3
    """Of a candidate's IoU with each expected box, beside the IoU that SAM predicts for it."""
    prompt_overlap_weight: float = 3.0
    """The same, for a box that the user gave."""
    prompt_margin: Positive = 1.05
    """The mask of such a box ends at this many times its size."""
    memory_spacing: int = 4
    """Accepted masks between those that stay in the memory."""


class SamNetworks(NamedTuple):
    prompt: LoadedNetwork
    tracking: LoadedNetwork
    memory: LoadedNetwork

    @classmethod
    def load(cls, checkpoint: str, crop_size: int, device: str, progress: ProgressCallback) -> SamNetworks:
        networks = (
            PromptNetwork(checkpoint, max(crop_size, PROMPT_CROP_SIZE)),
            TrackingNetwork(checkpoint, crop_size, ENTRY_COUNT),
            MemoryNetwork(checkpoint, crop_size),
        )
        return cls(*(LoadedNetwork(network, device, progress) for network in networks))


class Observation(NamedTuple):
    output: SamOutput
    candidates: list[MaskCandidate]
    """The best first."""

    @property
    def quality(self) -> float:
        """The best candidate's predicted IoU, lowered unless SAM is sure that the target is visible."""
        return self.candidates[0].predicted_iou * float(expit(self.output.object_logit - VISIBILITY_MARGIN))


class Segmenter:
    def __init__(
        self, config: SegmenterConfig, networks: SamNetworks, frame: PatchSampler, box: Box, mask: Mask | None
    ) -> None:
        self._config = config
        self._networks = networks
        self.device = networks.tracking.device
        self.first_mask, self.first_candidate, entry = self._observe_box(frame, box, mask)
        self._memory = SamMemory(entry, config.memory_spacing)

    def add_reference(self, frame: PatchSampler, box: Box) -> None:
        self._memory.add_trusted_entry(self._observe_box(frame, box, None)[-1])

    def get_crop_size(self, box: Box) -> float:
        config = self._config
        return max(
            config.context_factor * math.sqrt(box.w * box.h),
            config.length_factor * max(box.w, box.h),
            config.min_crop_size,
        )

    def submit_crop(
        self, frame: PatchSampler, crop_size: float, expected_boxes: Sequence[Box]
    ) -> Pending[Observation]:
        """The crop is centred on the first of `expected_boxes`. Candidates that overlap them rank higher."""
        crop = fit_crop(expected_boxes[0].centre, crop_size, frame.bounds)
        get_output = self._networks.tracking.submit_region(
            frame, crop, SamOutput.from_batch, *self._memory.create_inputs()
        )
        return lambda: _rank_candidates(get_output(), crop, expected_boxes, self._config.overlap_weight)

    def learn_mask(self, observation: Observation) -> None:
        best = observation.candidates[0]
        self._memory.add_entry(self._encode_mask(observation.output, expit(best.logits), best.pointer))

    def _observe_box(
        self, frame: PatchSampler, box: Box, mask: Mask | None
    ) -> tuple[Mask, MaskCandidate, MemoryEntry]:
        """The mask of the trusted `box` is `mask`, or else the one that SAM finds, or else the whole box."""
        config, networks = self._config, self._networks
        crop = fit_crop(box.centre, self.get_crop_size(box), frame.bounds)
        output = run_prompts(networks.prompt, frame, crop, list_corner_prompts(box))
        candidates = _rank_candidates(output, crop, [box], config.prompt_overlap_weight).candidates
        pointer = candidates[0].pointer if candidates else output.pointers[0]
        if candidates and not mask:
            clear_outside(
                candidates[0].logits, crop, box.scale_by(config.prompt_margin, config.prompt_margin)
            )
            mask = candidates[0].create_mask((frame.width, frame.height))
        mask = mask or fill_box(box, (frame.width, frame.height))
        logits = _convert_to_logits(mask, crop, networks.tracking.network.input_size)
        # The entry needs features at the tracking network's resolution. They do not depend on its memory.
        empty_memory = networks.tracking.network.create_examples()[1:]
        output = networks.tracking.submit_region(frame, crop, SamOutput.from_batch, *empty_memory)()
        entry = self._encode_mask(output, (logits > 0).astype(np.float32), pointer)
        return mask, MaskCandidate(crop, logits, mask.box, 1.0, pointer), entry

    def _encode_mask(self, output: SamOutput, probability: np.ndarray, pointer: np.ndarray) -> MemoryEntry:
        (tokens,) = self._networks.memory.run(output.features[None], probability[None])
        return MemoryEntry(tokens[0], pointer)


def _rank_candidates(
    output: SamOutput, crop: Box, expected_boxes: Sequence[Box], overlap_weight: float
) -> Observation:
    def score_candidate(candidate: MaskCandidate) -> float:
        return candidate.predicted_iou + overlap_weight * sum(map(candidate.box.compute_iou, expected_boxes))

    candidates = list_candidates(output, crop, expected_boxes[0])
    return Observation(output, sorted(candidates, key=score_candidate, reverse=True))


def _convert_to_logits(mask: Mask, crop: Box, size: int) -> np.ndarray:
    x_step, y_step = crop.w / size, crop.h / size
    matrix = np.array(
        [[x_step, 0, crop.x - mask.x + (x_step - 1) / 2], [0, y_step, crop.y - mask.y + (y_step - 1) / 2]]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    probability = cv2.warpAffine(mask.pixels.astype(np.float32), matrix, (size, size), flags=flags)
    return BACKGROUND_LOGIT * (1 - 2 * probability)
