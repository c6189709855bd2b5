"""The video export with each effect, compared with re-encoding alone."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from dcftrack.app import formats
from dcftrack.app.effects.options import Effect, VideoOptions
from dcftrack.app.media import open_clip
from dcftrack.app.model.masks import MASK_COLUMN, encode_mask
from dcftrack.app.model.track import Track
from dcftrack.trackers import Mask
from support.tracks import make_track_from_centres

from .inputs import FULL_HD, HD, SyntheticVideo
from .measurements import Baseline, Measurement
from .sections import Options
from .timing import time_call

MASK_EFFECTS = (Effect.OVERLAY, Effect.BLUR, Effect.CUTOUT)


def measure_effects(options: Options) -> Iterator[Measurement]:
    frames = range(options.scale_count(200))
    for size in (HD, FULL_HD):
        video = SyntheticVideo(size, target_size=size[1] // 3, frame_count=200)
        reencode_s = time_call(_reencode_video, video.video_path, len(frames))
        baseline = Baseline("re-encoding alone", reencode_s / len(frames))
        with open_clip(video.video_path) as clip:
            trajectory = formats.Trajectory("Square", _create_track(video), "#2fd67b")
            for effect, uses_masks in [*((e, False) for e in Effect), *((e, True) for e in MASK_EFFECTS)]:
                measurement = formats.Measurement(
                    [trajectory], clip.times, size, clip=clip, draws_masks=uses_masks
                )
                video_options = VideoOptions(effect=effect, frames=frames, uses_masks=uses_masks)
                export = partial(
                    formats.export, measurement, Path("effect.mp4"), "video", options=video_options
                )
                name = f"{video} {effect}{' with a mask' * uses_masks}, per frame"
                yield Measurement(name, time_call(export) / len(frames), baseline)


def _create_track(video: SyntheticVideo) -> Track:
    """Return the square's exact track, with its inscribed disc as the mask."""
    size = video.target_size
    boxes = [video.get_boxes(frame)[0] for frame in range(video.frame_count)]
    track = make_track_from_centres(np.array([box.centre for box in boxes]), size=(size, size))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)) > 0
    masks = [encode_mask(Mask(disc, int(box.x), int(box.y), video.size)) for box in boxes]
    track.set_values(MASK_COLUMN, range(len(boxes)), masks)
    return track


def _reencode_video(path: Path, frame_count: int) -> None:
    """Pass decoded frames straight to x264, with the export's settings."""
    with av.open(str(path)) as source, av.open("plain.mp4", "w") as output:
        decoder = source.streams.video[0].codec_context
        stream = output.add_stream(
            "libx264", 30, {"crf": "20", "preset": "veryfast"}, width=decoder.width, height=decoder.height
        )
        decoder.thread_type = stream.codec_context.thread_type = "AUTO"
        for frame in islice(source.decode(video=0), frame_count):
            frame.pict_type = av.video.frame.PictureType.NONE
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
