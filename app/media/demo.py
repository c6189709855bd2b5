"""The demo scene: a balloon that grows and shrinks, passes a second one and goes behind a cloud."""

from functools import cache, cached_property

import cv2
import numpy as np

from ...trackers import Box
from . import demo_art
from .source import Clip

DEMO = "demo:"
FRAME_COUNT = 450
FPS = 30

_TARGET_STRIPES = ((52, 58, 226), (228, 243, 252), (48, 176, 252), (228, 243, 252))
_DISTRACTOR_STRIPES = ((150, 132, 24), (228, 243, 252), (120, 70, 40), (228, 243, 252))
_BACKGROUND_STRIPES = ((168, 120, 170), (200, 190, 228))
_CLOUD_BOX = Box(585, 78, 190, 124)


class DemoClip(Clip):
    name = "Demo"
    location = DEMO
    width, height = demo_art.WIDTH, demo_art.HEIGHT

    def __init__(self) -> None:
        self.times = np.arange(FRAME_COUNT) / FPS
        self.ground_truth = _interpolate_boxes(
            (0.00, 130, 330, 62),
            (0.22, 290, 262, 92),
            (0.42, 440, 226, 104),
            (0.56, 528, 178, 70),
            (0.64, 680, 146, 56),
            (0.72, 822, 158, 56),
            (0.86, 850, 250, 74),
            (1.00, 770, 330, 92),
        )
        """(frames, 4) the balloon's ground-truth box, including occluded frames."""
        self._distractor_boxes = _interpolate_boxes(
            (0, 610, 350, 62), (0.35, 372, 306, 66), (0.7, 250, 170, 56), (1, 170, 120, 48)
        )
        self._background_boxes = _interpolate_boxes((0, 880, 300, 20), (0.5, 800, 272, 20), (1, 700, 262, 22))

    @property
    def start_box(self) -> Box:
        return Box(*self.ground_truth[0].tolist())

    @cached_property
    def visible(self) -> np.ndarray:
        """(frames,) whether less than half of the balloon's box is behind the cloud."""
        cloud_alpha = np.zeros((self.height, self.width, 3), np.uint8)
        _composite_sprite(cloud_alpha, demo_art.draw_cloud()[..., [3, 3, 3, 3]], _CLOUD_BOX)
        boxes = self.ground_truth.round().astype(int)
        return np.array([cloud_alpha[y : y + h, x : x + w].mean() < 128 for x, y, w, h in boxes])

    def _read_image(self, index: int) -> np.ndarray:
        image = demo_art.draw_landscape().copy()
        _composite_sprite(image, _draw_balloon(_BACKGROUND_STRIPES, 32), Box(*self._background_boxes[index]))
        _composite_sprite(image, _draw_balloon(_DISTRACTOR_STRIPES, 80), Box(*self._distractor_boxes[index]))
        _composite_sprite(image, _draw_balloon(_TARGET_STRIPES, 104), Box(*self.ground_truth[index]))
        _composite_sprite(image, demo_art.draw_cloud(), _CLOUD_BOX)
        return image

    def clone(self) -> DemoClip:
        return self

    def compute_fingerprint(self) -> str:
        return DEMO

    def close(self) -> None:
        """The demo holds no resources."""


_draw_balloon = cache(demo_art.draw_balloon)


def _interpolate_boxes(*waypoints: tuple[float, float, float, float]) -> np.ndarray:
    """(frames, 4) smoothed boxes from waypoints (fraction of the clip, centre x, centre y, width)."""
    waypoint_times, *columns = np.array(waypoints).T
    kernel = np.hanning(61) / np.hanning(61).sum()
    frame_times = np.linspace(0, 1, FRAME_COUNT)
    padded = (
        np.pad(np.interp(frame_times, waypoint_times, c), 30, "reflect", reflect_type="odd") for c in columns
    )
    cx, cy, w = (np.convolve(column, kernel, "valid") for column in padded)
    h = w * demo_art.BALLOON_ASPECT
    cy = cy + 4 * np.sin(frame_times * 30)
    return np.column_stack([cx - w / 2, cy - h / 2, w, h])


def _composite_sprite(image: np.ndarray, sprite: np.ndarray, box: Box) -> None:
    """Draw a premultiplied BGRA sprite over a box, with sub-pixel precision."""
    left, top = max(int(box.x) - 1, 0), max(int(box.y) - 1, 0)
    region = image[top : int(box.y + box.h) + 2, left : int(box.x + box.w) + 2]
    scale_x, scale_y = box.w / sprite.shape[1], box.h / sprite.shape[0]
    # The half pixels convert between box coordinates, on pixel corners, and OpenCV's, on centres.
    matrix = [[scale_x, 0, box.x - left + (scale_x - 1) / 2], [0, scale_y, box.y - top + (scale_y - 1) / 2]]
    warped = cv2.warpAffine(sprite, np.array(matrix), region.shape[1::-1])
    transparency = cv2.cvtColor(255 - warped[..., 3], cv2.COLOR_GRAY2BGR)
    region[:] = cv2.add(
        cv2.multiply(region, transparency, scale=1 / 255), cv2.cvtColor(warped, cv2.COLOR_BGRA2BGR)
    )
