"""Images with exactly known motion, for the trackers' tests."""

import os

import cv2
import numpy as np
import pytest

from dcftrack.trackers import Box, WeightsUnavailable, create, names

IMAGE_SIZE = (320, 240)


FILTER_TRACKERS = tuple(name for name in names() if name != "eco-sam")
"""eco-sam is too slow on a CPU for the tests of every tracker, and has its own."""


def generate_texture(seed, size, grain=2.0, contrast=55):
    """Return colour noise, blurred with sigmas of `grain` and 3 * `grain` px. `size` is (width, height)."""
    noise = np.random.default_rng(seed).normal(size=(2, size[1], size[0], 3)).astype(np.float32)
    layers = [cv2.GaussianBlur(layer, (0, 0), grain * k) for layer, k in zip(noise, (1, 3), strict=True)]
    mixed = sum(layer / layer.std() for layer in layers) / np.sqrt(2)
    return (128 + contrast * mixed).clip(0, 255).astype(np.uint8)


BACKGROUND = generate_texture(1, IMAGE_SIZE, contrast=25)
TARGET = generate_texture(2, (96, 96), grain=4.0, contrast=80)


def draw_target(box, background=BACKGROUND, target=TARGET):
    """Return `background` with `target` drawn in `box` at subpixel accuracy, unless `box` is None."""
    if box is None:
        return background.copy()
    x, y, w, h = box
    x_scale = w / target.shape[1]
    y_scale = h / target.shape[0]
    matrix = np.array([[x_scale, 0, x + (x_scale - 1) / 2], [0, y_scale, y + (y_scale - 1) / 2]])
    size = background.shape[1::-1]
    warped = cv2.warpAffine(target.astype(np.float32), matrix, size, borderMode=cv2.BORDER_REPLICATE)
    columns, rows = (np.arange(length) for length in size)
    coverage = np.outer(
        (np.minimum(rows + 1, y + h) - np.maximum(rows, y)).clip(0, 1),
        (np.minimum(columns + 1, x + w) - np.maximum(columns, x)).clip(0, 1),
    )[..., None].astype(np.float32)
    return np.rint(coverage * warped + (1 - coverage) * background).astype(np.uint8)


def shift_image(image, dx, dy):
    """Return `image` translated with the Fourier shift theorem, which interpolates exactly."""
    ky, kx = np.fft.fftfreq(image.shape[0])[:, None, None], np.fft.rfftfreq(image.shape[1])[:, None]
    spectrum = np.fft.rfft2(image, axes=(0, 1)) * np.exp(-2j * np.pi * (kx * dx + ky * dy))
    return np.rint(np.fft.irfft2(spectrum, image.shape[:2], axes=(0, 1)).clip(0, 255)).astype(np.uint8)


def add_noise(image, random, sigma=3.0):
    return np.rint(image + random.normal(0, sigma, image.shape)).clip(0, 255).astype(np.uint8)


def measure_distance(first, second):
    return float(np.hypot(*np.subtract(Box(*first).centre, Box(*second).centre)))


def measure_iou(first, second):
    intersection_area = first.compute_intersection_area(second)
    return intersection_area / (first.w * first.h + second.w * second.h - intersection_area)


def start_tracker(name, image, box, **parameters):
    """Return an initialised tracker, or skip the test if its weights cannot be downloaded."""
    tracker = create(name, **parameters)
    try:
        tracker.init(image, box)
    except WeightsUnavailable as error:
        handle_missing_weights(error)
    return tracker


def handle_missing_weights(error):
    """Skip the test, except in CI, where that would leave the default tracker untested."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
