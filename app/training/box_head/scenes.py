"""Short synthetic clips, in which a figure rotates, articulates and is occluded among other figures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from ....trackers.geometry import Box
from .cutouts import AnimatedCutout
from .figures import FigureFactory, Part, Texture, build_affine
from .sources import Sources

IMAGE_SIZE = 208
TARGET_SIZE = 48
ABSENCE_PROBABILITY = 0.09
THIN_PART_PROBABILITY = 0.06
CUTOUT_COUNT_PROBABILITIES = (0.22, 0.4, 0.26, 0.12)
"""That the target has 0 to 3 cut-outs. With none it is made of polygons."""


class AnnotatedFrame(NamedTuple):
    image: np.ndarray
    box: Box
    mask: np.ndarray | None
    """uint8, 255 on the target's visible pixels. None if they are unknown."""
    is_visible: bool = True


def create_margins(random: Generator) -> np.ndarray:
    """Return the left, top, right and bottom margins, as fractions, of a box that is drawn loose or tight."""
    if random.random() < 0.45:
        return np.zeros(4)
    return random.normal(random.normal(-0.01, 0.05), random.choice([0.02, 0.06]), 4).clip(-0.22, 0.22)


def add_margins(box: Box, margins: np.ndarray) -> Box:
    left, top, right, bottom = (margins * np.tile(box[2:], 2)).tolist()
    return Box(box.x - left, box.y - top, box.w + left + right, box.h + top + bottom)


class Scene:
    """Each frame is centred on the target."""

    def __init__(self, sources: Sources, random: Generator) -> None:
        self._random = random
        self._figure_factory = FigureFactory(sources.photos, random)
        self._sources = sources
        self._background = self._create_background()
        cutout_count = random.choice(len(CUTOUT_COUNT_PROBABILITIES), p=CUTOUT_COUNT_PROBABILITIES)
        self._cutouts = [self._create_cutout(is_attached=i > 0) for i in range(cutout_count)]
        self._figure = [
            cutout.create_part() for cutout in self._cutouts
        ] or self._figure_factory.create_figure()
        if random.random() < THIN_PART_PROBABILITY:
            self._figure += [self._figure_factory.create_thin_part() for _ in range(random.integers(1, 4))]
        self._clutter = [self._create_clutter() for _ in range(random.choice([0, 0, 1, 2, 3, 5]))]
        # Some targets are only a region of the background, with no contour.
        self._is_background_target = random.random() < 0.07
        self._angle = random.normal(0, 0.1) if random.random() < 0.7 else random.uniform(0, 2 * np.pi)
        self._log_stretch = random.normal(0, 0.12)
        self._camera = np.zeros(2)
        self._joint_angles = random.normal(0, 0.5, len(self._figure))
        self._texture_offsets = np.zeros((len(self._figure), 2))
        self._margins = create_margins(random)
        (
            self._rotation_sigma,
            self._stretch_sigma,
            self._joint_sigma,
            self._texture_sigma,
            self._pan_sigma,
            self._gain_sigma,
        ) = random.exponential([random.choice([0.03, 0.15, 0.6]), 0.1, 0.6, 0.07, 35, 0.1])
        self._log_gains = np.zeros(3)
        self._resolution = min(np.exp(random.uniform(-1.5, 1.5)), 1)
        self._is_grey = random.random() < 0.15
        self._is_at_border = random.random() < 0.1

    def render_frame(self, elapsed_time: float) -> AnnotatedFrame:
        """In an `elapsed_time` of 1 the scene changes as in about ten frames. The first frame has 0."""
        random = self._random
        self._advance_time(elapsed_time)
        pose, box = self._compute_pose()
        background_transform = build_affine(*self._camera)
        if self._is_background_target:
            background_transform = build_affine(0, 0, 0, TARGET_SIZE, TARGET_SIZE) @ np.linalg.inv(pose)
        canvas = cv2.cvtColor(
            self._background.render_pixels(background_transform, (IMAGE_SIZE, IMAGE_SIZE)), cv2.COLOR_BGR2BGRA
        )
        canvas[..., 3] = 0
        for figure, transform in self._clutter:
            self._draw_figure(canvas, figure, transform, random.normal(0, 0.5, len(figure)))
        is_visible = self._is_background_target or not elapsed_time or random.random() > ABSENCE_PROBABILITY
        if is_visible and not self._is_background_target:
            self._draw_figure(canvas, self._figure, pose, self._joint_angles, self._texture_offsets)
            self._target_colour = np.array(cv2.mean(canvas, (canvas[..., 3] > 127).view(np.uint8))[:3])
        elif not is_visible and random.random() < 0.65:
            # A search proposes whatever is most like the target, so the head has to reject such objects.
            substitute = [self._create_cutout(colour=self._target_colour).create_part()]
            transform = build_affine(*box.centre, random.normal(0, 0.5), box.w, box.h)
            self._draw_figure(canvas, substitute, transform, np.zeros(1))
        if elapsed_time and random.random() < 0.15:
            is_visible &= self._add_occluder(canvas, box) < 0.7
        if self._is_at_border:
            canvas = canvas[:, : round(box.x + box.w * random.uniform(0.65, 1.3))]
            canvas = canvas[: round(box.y + box.h * random.uniform(0.8, 2))]
            box = box._replace(w=min(box.w, canvas.shape[1] - box.x), h=min(box.h, len(canvas) - box.y))
        image = self._simulate_camera(cv2.cvtColor(canvas, cv2.COLOR_BGRA2BGR))
        mask = None if self._is_background_target else canvas[..., 3].copy()
        return AnnotatedFrame(image, box, mask, is_visible)

    def _create_background(self) -> Texture:
        random, photos = self._random, self._sources.photos
        if random.random() < 0.7:
            return Texture.create_natural(photos, random, np.exp(random.uniform(-0.7, 0.5)))
        return Texture.create_random(
            photos, random, np.exp(random.uniform(-1.2, 0.8)), random.uniform(0.1, 1.2)
        )

    def _create_cutout(self, is_attached: bool = False, colour: np.ndarray | None = None) -> AnimatedCutout:
        """Without a `colour`, some cut-outs are camouflaged with that of the background."""
        cutouts = self._sources.cutouts
        # A clip has many real poses, so it is drawn more often than a single image.
        weights = np.sqrt([len(poses) for poses in cutouts])
        poses = cutouts[self._random.choice(len(cutouts), p=weights / weights.sum())]
        if colour is None and self._random.random() < 0.4:
            colour = self._background.render_pixels(build_affine(60, 60, 0, 11, 11), (8, 8)).mean(axis=(0, 1))
        return AnimatedCutout(poses, colour, self._random, is_attached)

    def _create_clutter(self) -> tuple[list[Part], np.ndarray]:
        random = self._random
        factory = self._figure_factory
        if random.random() < 0.3:
            figure = self._figure if self._cutouts else factory.create_distractor(self._figure)
        else:
            figure = [self._create_cutout().create_part()] if self._cutouts else factory.create_figure()
        direction = random.uniform(0, 2 * np.pi)
        size = TARGET_SIZE * np.exp(random.normal(0, 0.25))
        x, y = IMAGE_SIZE / 2 + random.uniform(30, 90) * np.array([np.cos(direction), np.sin(direction)])
        return figure, build_affine(x, y, random.normal(0, 0.4), random.choice([-size, size]), size)

    def _advance_time(self, elapsed_time: float) -> None:
        random = self._random

        def sample_change(sigma: float, shape: int | tuple[int, ...] = ()) -> np.ndarray:
            return random.normal(0, elapsed_time * sigma, shape)

        if self._cutouts and elapsed_time:
            for cutout in self._cutouts:
                cutout.advance_time(elapsed_time)
            self._figure = [each.create_part() for each in self._cutouts] + self._figure[len(self._cutouts) :]
        self._angle += float(sample_change(self._rotation_sigma))
        self._log_stretch = float(np.clip(self._log_stretch + sample_change(self._stretch_sigma), -0.6, 0.6))
        self._joint_angles *= 0.7**elapsed_time
        self._joint_angles += sample_change(self._joint_sigma, self._joint_angles.shape)
        self._texture_offsets += sample_change(self._texture_sigma, self._texture_offsets.shape)
        self._log_gains += sample_change(self._gain_sigma) + sample_change(self._gain_sigma / 4, 3)
        pan = sample_change(self._pan_sigma, 2)
        self._camera += pan
        self._clutter = [
            self._create_clutter()
            if random.random() < elapsed_time * self._pan_sigma / 80
            else (figure, build_affine(*-pan / 4) @ transform)
            for figure, transform in self._clutter
        ]
        if not self._is_background_target and random.random() < elapsed_time**2 * self._pan_sigma / 250:
            self._background = self._create_background()

    def _compute_pose(self) -> tuple[np.ndarray, Box]:
        """Return the figure's transform, which centres it at TARGET_SIZE, and its box."""
        pose = build_affine(0, 0, self._angle, np.exp(self._log_stretch), np.exp(-self._log_stretch))
        parts = zip(self._figure, self._joint_angles, strict=True)
        points = np.hstack(
            [
                part.compute_transform(pose, joint_angle) @ part.polygon
                for part, joint_angle in parts
                if part.is_in_box
            ]
        )
        min_corner = points[:2].min(axis=1)
        max_corner = points[:2].max(axis=1)
        box = add_margins(Box(*min_corner.tolist(), *(max_corner - min_corner).tolist()), self._margins)
        zoom = TARGET_SIZE / math.sqrt(box.w * box.h)
        x, y = IMAGE_SIZE / 2 - zoom * np.array(box.centre)
        pose = build_affine(x, y, 0, zoom, zoom) @ pose
        return pose, Box.from_centre(IMAGE_SIZE / 2, IMAGE_SIZE / 2, zoom * box.w, zoom * box.h)

    def _draw_figure(
        self,
        canvas: np.ndarray,
        figure: Sequence[Part],
        pose: np.ndarray,
        joint_angles: np.ndarray,
        texture_offsets: np.ndarray | None = None,
    ) -> None:
        """Only the target has `texture_offsets`."""
        for i, part in enumerate(figure):
            part.draw_onto(
                canvas,
                part.compute_transform(pose, joint_angles[i]),
                np.zeros(2) if texture_offsets is None else texture_offsets[i],
                is_target=texture_offsets is not None,
            )

    def _add_occluder(self, canvas: np.ndarray, box: Box) -> float:
        """Draw an occluder, and return the fraction of the box that it covers."""
        random = self._random
        original = canvas.copy()
        figure, _ = self._create_clutter()
        x, y = box.centre + random.normal(0, 0.55, 2) * (box.w, box.h)
        transform = build_affine(
            x, y, random.normal(0, 0.4), *TARGET_SIZE * np.exp(random.normal(0.1, 0.4, 2))
        )
        self._draw_figure(canvas, figure, transform, np.zeros(len(figure)))
        inside = np.s_[max(int(box.y), 0) : int(box.y + box.h), max(int(box.x), 0) : int(box.x + box.w)]
        return (canvas[inside] != original[inside]).any(axis=2).mean()

    def _simulate_camera(self, image: np.ndarray) -> np.ndarray:
        random = self._random
        size = image.shape[1::-1]
        image = cv2.transform(image, np.diag(np.exp(0.5 * np.tanh(2 * self._log_gains))))
        if random.random() < 0.12:
            image = cv2.blur(image, (2 * int(random.integers(6)) + 1, 2 * int(random.integers(4)) + 1))
        scale = min(self._resolution * np.exp(random.normal(0, 0.15)), 1)
        downscaled = cv2.resize(
            image, [round(length * scale) for length in size], interpolation=cv2.INTER_AREA
        )
        encoded = cv2.imencode(".jpg", downscaled, (cv2.IMWRITE_JPEG_QUALITY, int(random.integers(40, 96))))[
            1
        ]
        decoded = cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE if self._is_grey else cv2.IMREAD_COLOR)
        return cv2.resize(np.asarray(decoded), size)
