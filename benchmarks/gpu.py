"""The trackers that gain from a GPU, beside SAM 2.1 on whole frames and beside the CPU."""

from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np

from dcftrack.app.tracking.pool import TrackerPool
from dcftrack.trackers import create
from dcftrack.trackers.networks.devices import select_device
from dcftrack.trackers.sam.networks import DEFAULT_CHECKPOINT

from .inputs import HD, SyntheticVideo
from .measurements import Baseline, Measurement
from .sections import Options
from .timing import get_core_count

RESNET = {"backbone": "resnet50.a1_in1k"}
TARGET_SIZE = 80
WARM_UP_FRAME_COUNT = 8
"""They fill SAM's memory and capture the graphs."""


class GroupRun(NamedTuple):
    frame_s: float
    boxes: np.ndarray
    """(frames, targets, 4)."""


def measure_gpu(options: Options) -> Iterator[Measurement]:
    """On the CPU, only the first row has a meaning."""
    device = select_device(options.device, gains_from_gpu=True)
    cpu_frame_count = options.scale_count(30)
    frame_count = cpu_frame_count if device == "cpu" else options.scale_count(300)
    whole_frame = Baseline("SAM 2.1 on whole frames", _time_whole_frames(device, max(frame_count // 10, 2)))
    cases = [("eco-sam", {}, 1), ("eco-sam", {}, 8), ("eco", RESNET, 1), ("eco", RESNET, 16)]
    for name, parameters, target_count in cases[:1] if device == "cpu" else cases:
        run = _track_group(name, {**parameters, "device": device}, target_count, frame_count)
        baseline, note = whole_frame, f"{1 / run.frame_s:.1f} fps"
        if device != "cpu":
            on_cpu = _track_group(name, {**parameters, "device": "cpu"}, target_count, cpu_frame_count)
            distances = np.abs(run.boxes[: len(on_cpu.boxes)] - on_cpu.boxes).max(axis=2)
            note += f", {np.median(distances):.2f} px from the CPU's boxes (at most {distances.max():.2f})"
            if (name, target_count) != ("eco-sam", 1):
                baseline = Baseline(f"on {get_core_count()} cores", on_cpu.frame_s)
        description = " ".join([name, *parameters.values()]) + f" on {device}, targets: {target_count}"
        yield Measurement(description, run.frame_s, baseline, note)


def _track_group(name: str, parameters: dict[str, str], target_count: int, frame_count: int) -> GroupRun:
    video = SyntheticVideo(HD, TARGET_SIZE, target_count)
    durations_s, boxes = [], []
    with TrackerPool(get_core_count()) as pool:
        for target_id, box in enumerate(video.get_boxes(0)):
            tracker = create(name, **parameters)
            tracker.init(video.render_frame(0), box)
            pool.add_target(target_id, tracker)
        for image in map(video.render_frame, range(1, 1 + WARM_UP_FRAME_COUNT + frame_count)):
            start_time = perf_counter()
            results = pool.update(image)
            durations_s.append(perf_counter() - start_time)
            boxes.append([result.box for result in results.values()])
    return GroupRun(float(np.mean(durations_s[WARM_UP_FRAME_COUNT:])), np.array(boxes))


def _time_whole_frames(device: str, frame_count: int) -> float:
    """Return the seconds per frame of the library's own streaming interface, with a full memory."""
    import torch
    from transformers import Sam2VideoModel, Sam2VideoProcessor

    video = SyntheticVideo(HD, TARGET_SIZE)
    dtype = torch.float32 if device == "cpu" else torch.bfloat16
    model = Sam2VideoModel.from_pretrained(DEFAULT_CHECKPOINT).to(device, dtype)
    processor = Sam2VideoProcessor.from_pretrained(DEFAULT_CHECKPOINT)
    session = processor.init_video_session(inference_device=device, dtype=dtype)
    ((x, y, w, h),) = video.get_boxes(0)
    processor.add_inputs_to_inference_session(
        session, frame_idx=0, obj_ids=1, input_boxes=[[[x, y, x + w, y + h]]], original_size=HD[::-1]
    )
    durations_s = []
    for image in map(video.render_frame, range(WARM_UP_FRAME_COUNT + frame_count)):
        start_time = perf_counter()
        inputs = processor(images=image[..., ::-1].copy(), device=device, return_tensors="pt")
        model(inference_session=session, frame=inputs.pixel_values[0].to(dtype)).pred_masks.cpu()
        durations_s.append(perf_counter() - start_time)
    return float(np.mean(durations_s[WARM_UP_FRAME_COUNT:]))
