"""The box head's inputs from a simulated tracker, which learns from the head's own boxes and masks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ....trackers.box_estimation.box_head_runner import BoxHeadRunner
from ....trackers.box_estimation.score_maps import (
    FINE_SIZE,
    HeadInput,
    TargetScoreMaps,
    get_window,
)
from ....trackers.configs.eco_live import EcoLive
from ....trackers.features.deep import DeepFeature
from ....trackers.features.patch_sampler import PatchSamplerFactory
from ....trackers.features.resample import resample_regions
from ....trackers.geometry import Box, BoxDelta, get_search_region
from .real_clips import RealClip
from .scenes import AnnotatedFrame, Scene, add_margins
from .sources import Sources

REAL_CLIP_PROBABILITY = 0.3
FRAMES_PER_CLIP = 6
BOXES_PER_FRAME = 3
EXAMPLES_PER_CLIP = 1 + FRAMES_PER_CLIP * BOXES_PER_FRAME
ELAPSED_TIMES = (0.1, 0.1, 0.2, 0.2, 0.4, 0.7, 1.0, 2.0)
ERROR_SIGMAS = np.array([0.07, 0.07, 0.07, 0.07])
DRIFT_SIGMA = 0.05
"""In box sizes, for each edge and frame."""
MISS_PROBABILITY = 0.2
"""That the box of an extra example is beside the target."""
MIN_LEARNED_IOU = 0.25


class Example(NamedTuple):
    coarse: np.ndarray
    fine: np.ndarray
    mask: np.ndarray
    """(FINE_SIZE, FINE_SIZE) from 0 to 1, or -1 if it is unknown."""
    edges: np.ndarray
    """As the head returns them."""
    visibility: float


def generate_examples(
    sources: Sources, backbone: DeepFeature, head: BoxHeadRunner, seed: int | Sequence[int]
) -> Iterator[Example]:
    random = np.random.default_rng(seed)
    clip: Scene | RealClip
    if random.random() < REAL_CLIP_PROBABILITY:
        clip = RealClip(sources.clips[int(random.integers(len(sources.clips)))], random)
    else:
        clip = Scene(sources, random)
    annotated = clip.render_frame(0)
    box = annotated.box
    sampler_factory = PatchSamplerFactory(annotated.image, box)
    relative_target_size = EcoLive().get_relative_target_size(box)
    frame = sampler_factory.create_sampler(annotated.image)
    features = backbone.submit_region(frame, get_search_region(box, relative_target_size))()
    score_maps = TargetScoreMaps(backbone, frame, features, box)
    maps = score_maps.compute_maps(frame, features, box)
    yield _create_example(maps, box, annotated)
    score_maps.set_first_mask(frame, features, box, head.run(maps, box).segmentation)

    first_aspect_ratio = aspect_ratio = box.w / box.h
    error = BoxDelta()
    drift_sigma = random.exponential(DRIFT_SIGMA)
    edge_drifts = random.normal(random.normal(-0.45, 0.7), 1, 4)
    for _ in range(FRAMES_PER_CLIP):
        elapsed_time = random.choice(ELAPSED_TIMES)
        annotated = clip.render_frame(elapsed_time)
        # The filters follow the last estimate, with its error and its shape.
        carried_box = _set_aspect_ratio(annotated.box.apply_delta(error), aspect_ratio, 0.7)
        boxes = [_perturb_box(carried_box, random) for _ in range(BOXES_PER_FRAME)]
        if random.random() < MISS_PROBABILITY:
            angle, distance = random.uniform([0, 0.4], [2 * np.pi, 1.5])
            boxes[-1] = boxes[-1].apply_delta(BoxDelta(distance * np.cos(angle), distance * np.sin(angle)))
        filter_box = _set_aspect_ratio(_perturb_box(boxes[0], random), first_aspect_ratio, np.inf)
        frame = sampler_factory.create_sampler(annotated.image)
        features = backbone.submit_region(frame, get_search_region(filter_box, relative_target_size))()
        inputs = [score_maps.compute_maps(frame, features, box) for box in boxes]
        for maps, box in zip(inputs, boxes, strict=True):
            yield _create_example(maps, box, annotated)

        output = head.run(inputs[0], boxes[0])
        error = BoxDelta()
        if annotated.is_visible and output.box.compute_iou(annotated.box) > MIN_LEARNED_IOU:
            # A long track has larger errors than these few frames could accumulate.
            margins = drift_sigma * (edge_drifts + random.normal(0, 0.5, 4))
            box = add_margins(output.box, margins.clip(-0.3, 0.4))
            rate = min(random.uniform(0.1, 0.4) + elapsed_time / 4, 1)
            score_maps.queue_sample(
                frame, features, box, output.segmentation.move_with_box(output.box, box), rate
            )
            score_maps.update_model()
            error = annotated.box.compute_delta(box)
            aspect_ratio = box.w / box.h


def _perturb_box(box: Box, random: Generator) -> Box:
    errors = random.normal(0, ERROR_SIGMAS) * random.lognormal(0, 0.7)
    return box.apply_delta(BoxDelta(*errors.clip(-0.7, 0.7).tolist()))


def _set_aspect_ratio(box: Box, aspect_ratio: float, max_log_change: float) -> Box:
    factor = float(np.exp(np.clip(np.log(aspect_ratio * box.h / box.w), -max_log_change, max_log_change) / 2))
    return box.scale_by(factor, 1 / factor)


def _create_example(maps: HeadInput, box: Box, annotated: AnnotatedFrame) -> Example:
    mask = np.full((FINE_SIZE, FINE_SIZE), -1.0)
    if annotated.mask is not None:
        # The padding makes the mask empty beyond the image.
        window = get_window(box).translate_by(1, 1)
        mask = resample_regions(np.pad(annotated.mask, 1), np.array([window]), FINE_SIZE)[0] / 255
    x, y, w, h = annotated.box
    edges = (np.array([[x, y], [x + w, y + h]]) - box.centre) / box[2:]
    return Example(*maps, mask, edges.ravel(), annotated.is_visible)
