"""Rotated boxes of masks with known shapes."""

import cv2
import numpy as np
import pytest

from dcftrack.trackers.geometry import Box, RotatedBox
from dcftrack.trackers.mask import Mask
from dcftrack.trackers.segmentation.rotated_box import fit_rotated_box
from support.masks import create_mask

Y, X = np.mgrid[:240, :240] + 0.5


def draw_rectangle(rectangle):
    cx, cy, w, h, angle = rectangle
    points = (X - cx + 1j * (Y - cy)) * np.exp(-1j * np.radians(angle))
    return (abs(points.real) < w / 2) & (abs(points.imag) < h / 2)


def fit_pixels(pixels):
    return fit_rotated_box(create_mask(pixels), Box(*cv2.boundingRect(np.uint8(pixels))))


def measure_rotated_iou(first, second):
    corners = (cv2.boxPoints((box[:2], box[2:4], box.angle)) for box in (first, second))
    area = cv2.intersectConvexConvex(*corners)[0]
    return area / (first.w * first.h + second.w * second.h - area)


@pytest.mark.parametrize(
    ("size", "min_iou"), [((100, 100), 0.94), ((150, 50), 0.96), ((150, 8), 0.9), ((20, 10), 0.88)]
)
def test_recovers_a_rectangle_at_any_angle(size, min_iou):
    for angle in range(0, 180, 5):
        expected = RotatedBox(120.3, 110.8, *size, angle)
        assert measure_rotated_iou(fit_pixels(draw_rectangle(expected)), expected) > min_iou


@pytest.mark.parametrize("size", [(80, 80), (110, 50)])
@pytest.mark.parametrize("angle", [0, 25, 60])
def test_ignores_a_thin_limb_and_stray_pixels(size, angle):
    expected = RotatedBox(100, 110, *size, angle)
    pixels = draw_rectangle(expected)
    pixels[110:112, 100:200] = pixels[5:8, 220:223] = pixels[230, 3] = True
    assert measure_rotated_iou(fit_pixels(pixels), expected) > 0.88


@pytest.mark.parametrize("radius", [10, 40, 90])
def test_a_nearly_round_mask_has_an_upright_box(radius):
    random = np.random.default_rng(0)
    for dx, dy, shear in random.uniform(-1, 1, (20, 3)):
        box = fit_pixels(np.hypot(X - 120 - dx + 0.04 * shear * (Y - 120), Y - 120 - dy) < radius)
        assert box.angle == 0
        assert box[2:4] == pytest.approx((1.85 * radius,) * 2, rel=0.06)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (1, 30), (3000, 2000)])
def test_a_full_crop_is_its_own_box(width, height):
    mask = Mask(np.ones((height, width), bool), 7, 9, (4000, 4000))
    expected = RotatedBox(7 + width / 2, 9 + height / 2, width, height, 0)
    assert measure_rotated_iou(fit_rotated_box(mask, Box(7, 9, width, height)), expected) > 0.95


def test_a_distant_blob_is_ignored_and_a_distant_mask_gives_the_upright_box():
    expected = RotatedBox(50, 50, 60, 20, 30)
    mask = create_mask(draw_rectangle(expected) | draw_rectangle((200, 200, 30, 30, 0)))
    assert measure_rotated_iou(fit_rotated_box(mask, Box(19, 26, 62, 48)), expected) > 0.93
    assert fit_rotated_box(mask, Box(180, 30, 20, 10)) == (190, 35, 20, 10, 0)
    assert fit_rotated_box(mask, Box(400, 30, 20, 10)) == (410, 35, 20, 10, 0)
