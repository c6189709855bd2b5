"""Videos with known contents, written with PyAV directly so that they do not depend on dcftrack."""

from fractions import Fraction
from itertools import chain

import av
import cv2
import numpy as np


def write_video(
    path,
    images,
    fps=30,
    *,
    times=None,
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    container_options=None,
    prepare=None,
):
    """Encode BGR or grey images. `times` are in seconds; `prepare(stream)` may set metadata."""
    images = iter(images)
    first_image = next(images)
    time_base = 1 / Fraction(fps) if times is None else Fraction(1, 60_000)
    if options is None and codec == "libx264":
        options = {"crf": "14", "preset": "veryfast"}
    with av.open(str(path), "w", container_options=container_options or {}) as container:
        stream = container.add_stream(codec, Fraction(fps), options)
        encoder = stream.codec_context
        encoder.height, encoder.width = first_image.shape[:2]
        encoder.pix_fmt = pix_fmt
        encoder.time_base = time_base
        if prepare:
            prepare(stream)
        for index, image in enumerate(chain([first_image], images)):
            source_format = "bgr24" if image.ndim == 3 else "gray" if image.dtype == np.uint8 else "gray16le"
            frame = av.VideoFrame.from_ndarray(image, source_format)
            frame.pts = index if times is None else round(times[index] / time_base)
            frame.time_base = time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_looped_video(video, path, repeat_count):
    """A long video from a short one, made quickly by repeating its packets."""
    with av.open(str(video)) as source, av.open(str(path), "w") as container:
        original = source.streams.video[0]
        stream = container.add_stream_from_template(original)
        packets = [(bytes(p), p.pts, p.dts, p.duration, p.is_keyframe) for p in source.demux() if p.size]
        total_duration = len(packets) * packets[0][3]
        for shift in range(0, repeat_count * total_duration, total_duration):
            for data, pts, dts, duration, is_keyframe in packets:
                packet = av.Packet(data)
                packet.pts, packet.dts, packet.duration = pts + shift, dts + shift, duration
                packet.stream, packet.time_base, packet.is_keyframe = stream, original.time_base, is_keyframe
                container.mux(packet)
    return path


def draw_numbered_image(number, size=(160, 96)):
    """An image that encodes `number` (below 1024) as binary stripes, above a texture shifted by it."""
    width, height = size
    image = np.roll(generate_texture(height, width, seed=0), number, axis=1)
    bits = (number >> (np.arange(width) * 10 // width)) & 1
    image[: height // 3] = 255 * bits[:, None]
    return image


def read_frame_number(image):
    height, width = image.shape[:2]
    return sum(int(image[height // 6, (2 * bit + 1) * width // 20].mean() > 127) << bit for bit in range(10))


def generate_texture(height, width, seed, grain=6, low=0, high=256):
    coarse = np.random.default_rng(seed).integers(low, high, (height // grain + 2, width // grain + 2, 3))
    return cv2.resize(coarse.astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)


def draw_squares(*paths, size=(320, 240), square_size=40):
    """Textured squares on a low-contrast background. Each path lists one square's top-left corners."""
    background = generate_texture(size[1], size[0], seed=1, grain=40, low=100, high=130)
    squares = [generate_texture(square_size, square_size, seed=2 + number) for number in range(len(paths))]
    for corners in zip(*paths, strict=True):
        image = background
        for square, (x, y) in zip(squares, corners, strict=True):
            shift = np.array([[1.0, 0, x], [0, 1, y]])
            alpha = cv2.warpAffine(np.ones((square_size, square_size), np.float32), shift, size)
            moved = cv2.warpAffine(square, shift, size, borderMode=cv2.BORDER_REPLICATE)
            image = cv2.blendLinear(moved, image, alpha, 1 - alpha)
        yield image


def draw_merging_squares():
    """Two equal 40 px squares. The one that starts at 175,100 stops on the other, at 100,100, in frame 25."""
    static_image = next(draw_squares([(100, 100)]))
    for index in range(35):
        image = static_image.copy()
        left = max(175 - 3 * index, 100)
        image[100:140, left : left + 40] = static_image[100:140, 100:140]
        yield image
