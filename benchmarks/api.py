"""The trackers through the API."""

from collections.abc import Callable, Iterator
from time import perf_counter

import cv2
import numpy as np
import pyfftw

from dcftrack.app.media import DemoClip
from dcftrack.app.tracking.pool import TrackerPool
from dcftrack.trackers import DEFAULT_TRACKER, create, describe, names, warm_up
from dcftrack.trackers.networks.onnx_runner import OnnxRunner

from .inputs import FULL_HD, HD, TINY, UHD, SyntheticVideo
from .measurements import Baseline, Measurement, format_quantity
from .sections import Options
from .timing import get_core_count, limit_cores, time_mean_call, time_tracker, time_tracker_on_video

TARGET_SIZES = (8, 200, 1500)


class LibraryTimer:
    """Accumulates the time inside FFTW and ONNX Runtime, which is a lower bound for a tracker."""

    def __init__(self) -> None:
        self.seconds = 0.0
        pyfftw.FFTW = type("FFTW", (pyfftw.FFTW,), {"execute": self._wrap_with_timer(pyfftw.FFTW.execute)})
        OnnxRunner.run = self._wrap_with_timer(OnnxRunner.run)

    def reset_after_first(self, images: list[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield `images`, and reset the timer after the first, so that it excludes `init`."""
        yield images[0]
        self.seconds = 0.0
        yield from images[1:]

    def _wrap_with_timer(self, method: Callable) -> Callable:
        def call_timed(*arguments: object) -> object:
            start_time = perf_counter()
            result = method(*arguments)
            self.seconds += perf_counter() - start_time
            return result

        return call_timed


def measure_trackers(options: Options) -> Iterator[Measurement]:
    """Uses the demo clip, whose occlusion triggers re-detection in some trackers."""
    clip = DemoClip()
    timer = LibraryTimer()
    images = [frame.image for frame in clip.frames(range(options.scale_count(len(clip))))]
    cv2.setNumThreads(1)
    with limit_cores(1 if options.device == "cpu" else get_core_count()):
        if csrt_s := _time_csrt(images[:60], clip.start_box):
            yield Measurement("OpenCV CSRT, per frame", csrt_s)
        for name in options.trackers or [name for name in names() if name != "eco-sam"]:
            is_deep = any(parameter.name == "device" for parameter in describe(name))
            tracker = create(name, **({"device": options.device} if is_deep else {}))
            warm_up(name)
            time_tracker(tracker, images[:3], clip.start_box)
            run = time_tracker(tracker, timer.reset_after_first(images), clip.start_box)
            mean_s = run.update_durations_s.mean()
            baseline = timer.seconds / len(run.update_durations_s)
            notes = [
                f"init {format_quantity(run.init_s)}",
                f"99th percentile {format_quantity(np.percentile(run.update_durations_s, 99))}",
            ]
            if csrt_s:
                notes.append(f"{csrt_s / mean_s:.1f} times CSRT")
            if tracker.device != "cpu":
                on_cpu = time_tracker(create(name, device="cpu"), images, clip.start_box)
                notes.append(f"{np.median(np.abs(run.boxes - on_cpu.boxes).max(axis=1)):.2f} px from the CPU")
            description = f"{name} on {tracker.device}, per frame"
            yield Measurement(description, mean_s, Baseline("FFTs and network", baseline), ", ".join(notes))


def measure_sizes(options: Options) -> Iterator[Measurement]:
    frame_count = options.scale_count(150)
    largest = FULL_HD if options.quick else UHD
    videos = [SyntheticVideo(size) for size in (TINY, (1600, 1200), largest)]
    videos += [
        SyntheticVideo(largest, target_size)
        for target_size in TARGET_SIZES
        if 1.5 * target_size < largest[1] + 100
    ]
    for name in options.trackers or ("eco-hc", DEFAULT_TRACKER):
        with limit_cores(1):
            smallest = Baseline(
                f"{videos[0]}, 40 px",
                time_tracker_on_video(name, videos[0], frame_count).update_durations_s.mean(),
            )
            for video in videos:
                run = time_tracker_on_video(name, video, frame_count)
                baseline = None if video is videos[0] else smallest
                description = f"{name}, {video}, {video.target_size} px, per frame"
                yield Measurement(
                    description,
                    run.update_durations_s.mean(),
                    baseline,
                    f"init {format_quantity(run.init_s)}",
                )
    for name in options.trackers or ("eco-hc", DEFAULT_TRACKER):
        single_target_s = _time_pool(name, SyntheticVideo(HD, 60), frame_count)
        for count in (4, 20):
            baseline = Baseline(
                f"one target's time, on {get_core_count()} cores",
                single_target_s * max(count / get_core_count(), 1),
            )
            yield Measurement(
                f"{name}, {count} targets, per frame",
                _time_pool(name, SyntheticVideo(HD, 60, count), frame_count // 3),
                baseline,
            )


def _time_pool(name: str, video: SyntheticVideo, frame_count: int) -> float:
    with TrackerPool(get_core_count()) as pool:
        for target_id, box in enumerate(video.get_boxes(0)):
            tracker = create(name)
            tracker.init(video.render_frame(0), box)
            pool.add_target(target_id, tracker)
        return time_mean_call(pool.update, map(video.render_frame, range(1, frame_count + 1)))


def _time_csrt(images: list[np.ndarray], box: tuple[float, ...]) -> float | None:
    """Return CSRT's seconds per frame, or None without OpenCV's contrib build."""
    if not hasattr(cv2, "TrackerCSRT"):
        return None
    reference = cv2.TrackerCSRT.create()
    reference.init(images[0], tuple(map(round, box)))
    return time_mean_call(reference.update, images[1:])
