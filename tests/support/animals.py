"""Generated footage from a still camera, with known positions. Points are complex numbers x + iy."""

import cmath
import math

import cv2
import numpy as np

from dcftrack.trackers import Box

SIZE = 200, 160
SEMI_AXES = 16, 6
SUBPIXEL_BITS = 6


def draw_ellipse(image, centre, semi_axes, angle, colour):
    factor = 1 << SUBPIXEL_BITS
    centre = round((centre.real - 0.5) * factor), round((centre.imag - 0.5) * factor)
    axes = [round(axis * factor) for axis in semi_axes]
    cv2.ellipse(image, centre, axes, math.degrees(angle), 0, 360, colour, -1, cv2.LINE_AA, SUBPIXEL_BITS)


def draw_animals(poses, seed=0):
    """Return a noisy image of identical dark ellipses, each with a centre and an angle in radians."""
    image = np.full(SIZE[::-1], 190, np.uint8)
    for centre, angle in poses:
        draw_ellipse(image, centre, SEMI_AXES, angle, 40)
    noise = np.random.default_rng(seed).normal(0, 2, image.shape)
    return cv2.cvtColor((image + noise).round().astype(np.uint8), cv2.COLOR_GRAY2BGR)


def get_animal_box(centre, angle):
    cosine, sine = math.cos(angle), math.sin(angle)
    major, minor = SEMI_AXES
    width, height = 2 * math.hypot(major * cosine, minor * sine), 2 * math.hypot(major * sine, minor * cosine)
    return Box.from_centre(centre.real, centre.imag, width + 2, height + 2)


def generate_crossing(angles, frame_count=44, speed=3.0):
    """Return the images and each frame's poses, of animals that all pass the centre on the middle frame."""
    centre = complex(*SIZE) / 2
    poses = [
        [(centre + cmath.rect(speed * (index - frame_count // 2), angle), angle) for angle in angles]
        for index in range(frame_count)
    ]
    return [draw_animals(each, seed) for seed, each in enumerate(poses)], poses


def measure_error(box, centre):
    return abs(complex(*box.centre) - centre)
