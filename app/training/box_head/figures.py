"""Random articulated figures, textured from photographs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

VERTEX_ANGLES = np.linspace(0, 2 * np.pi, 28, endpoint=False)
# OpenCV takes fractions of a pixel as fixed-point numbers.
FRACTION_BITS = 4


def build_affine(x: float, y: float, angle: float = 0, x_scale: float = 1, y_scale: float = 1) -> np.ndarray:
    """Return the 3x3 matrix that scales, rotates and then translates."""
    cos = np.cos(angle)
    sin = np.sin(angle)
    return np.array([[x_scale * cos, -y_scale * sin, x], [x_scale * sin, y_scale * cos, y], [0, 0, 1]])


def create_colour_matrix(random: Generator) -> np.ndarray:
    """Return a 3x4 matrix for cv2.transform that changes contrast, brightness, saturation and perhaps hue."""
    hue = np.eye(3)[random.permutation(3) if random.random() < 0.4 else slice(None)]
    saturation = random.uniform(0.4, 1.3)
    contrast = random.uniform(0.5, 1.2)
    offset = (1 - contrast) * random.uniform(0, 200) + random.normal(0, 6, 3)
    return np.column_stack([contrast * (saturation * hue + (1 - saturation) / 3), offset])


@dataclass(frozen=True)
class Texture:
    """A recoloured region of a photograph."""

    photo: np.ndarray
    to_photo: np.ndarray
    colour_matrix: np.ndarray

    @classmethod
    def create_random(
        cls, photos: Sequence[np.ndarray], random: Generator, zoom: float, contrast: float
    ) -> Texture:
        photo = photos[int(random.integers(len(photos)))]
        x, y = random.uniform(0.15, 0.85, 2) * photo.shape[1::-1]
        angle = random.uniform(0, 2 * np.pi) if random.random() < 0.4 else random.integers(4) * np.pi / 2
        mixing = contrast * (
            np.eye(3)[random.permutation(3)] * (chroma := random.random()) + (1 - chroma) / 3
        )
        colour = random.uniform(25, 225) + random.normal(0, random.choice([6, 18, 45]), 3)
        local_mean = photo[int(y * 0.85) : int(y * 1.15) : 5, int(x * 0.85) : int(x * 1.15) : 5].mean(
            axis=(0, 1)
        )
        colour_matrix = np.column_stack([mixing, colour - mixing @ local_mean])
        return cls(photo, build_affine(x, y, angle, zoom, zoom), colour_matrix)

    @classmethod
    def create_natural(cls, photos: Sequence[np.ndarray], random: Generator, zoom: float) -> Texture:
        """Return an upright region in about its own colours."""
        photo = photos[int(random.integers(len(photos)))]
        x, y = random.uniform(-0.1, 0.6, 2) * photo.shape[1::-1]
        return cls(photo, build_affine(x, y, random.normal(0, 0.1), zoom, zoom), create_colour_matrix(random))

    def render_pixels(self, from_pixels: np.ndarray, size: Sequence[int]) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = (self.to_photo @ from_pixels)[:2]
        pixels = cv2.warpAffine(self.photo, matrix, size, flags=flags, borderMode=cv2.BORDER_REFLECT)
        return cv2.transform(pixels, self.colour_matrix)


@dataclass(frozen=True)
class Part:
    polygon: np.ndarray
    """(3, vertices) relative to the joint, in a figure whose size is about 1."""
    joint: np.ndarray
    texture: Texture
    max_rotation: float = 0.1
    is_in_box: bool = True
    """Whether it belongs in the target's box, as a face does and the body below it does not."""
    alpha: np.ndarray | None = None
    """The uint8 opacity of the texture's photograph. Without it, the polygon is filled."""

    def compute_transform(self, pose: np.ndarray, joint_angle: float) -> np.ndarray:
        return pose @ build_affine(self.joint[0], self.joint[1], self.max_rotation * joint_angle)

    def draw_onto(
        self, canvas: np.ndarray, transform: np.ndarray, texture_offset: np.ndarray, is_target: bool
    ) -> None:
        """The `canvas` is BGR and the target's mask.

        `texture_offset` moves the texture within the polygon, as an out-of-plane rotation does.
        """
        points = (transform @ self.polygon)[:2].T
        left, top = np.floor(points.min(axis=0) - 1).clip(0).astype(int)
        destination = canvas[
            top : max(int(points[:, 1].max()) + 2, 0), left : max(int(points[:, 0].max()) + 2, 0)
        ]
        if not destination.size:
            return
        size = destination.shape[1::-1]
        from_pixels = np.linalg.inv(transform) @ build_affine(left, top)
        if self.alpha is None:
            mask: np.ndarray = np.zeros(destination.shape[:2], np.uint8)
            vertices = np.rint((points - (left + 0.5, top + 0.5)) * 2**FRACTION_BITS).astype(np.int32)
            cv2.fillPoly(mask, [vertices], 255, cv2.LINE_AA, FRACTION_BITS)
            from_pixels = build_affine(*texture_offset) @ from_pixels
        else:
            from_pixels = from_pixels @ build_affine(0.5, 0.5)
            matrix = (self.texture.to_photo @ from_pixels)[:2]
            mask = cv2.warpAffine(self.alpha, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        pixels = cv2.cvtColor(self.texture.render_pixels(from_pixels, size), cv2.COLOR_BGR2BGRA)
        pixels[..., 3] = 255 * (is_target and self.is_in_box)
        alpha = mask * np.float32(1 / 255)
        destination[:] = cv2.blendLinear(pixels, destination, alpha, 1 - alpha)


class FigureFactory:
    """Creates figures, which are lists of parts from back to front."""

    def __init__(self, photos: Sequence[np.ndarray], random: Generator) -> None:
        self._photos = photos
        self._random = random

    def create_figure(self) -> list[Part]:
        """Return a figure made of polygons."""
        factories = [
            self.create_blob,
            self.create_blob,
            self.create_person,
            self.create_person,
            self.create_head,
            self.create_head,
            self.create_composite,
        ]
        return factories[self._random.integers(len(factories))]()

    def create_distractor(self, figure: Sequence[Part]) -> list[Part]:
        """Return the same shapes, with some of the textures replaced."""
        keep_probability = self._random.uniform(0.3, 1.1)
        return [
            part if self._random.random() < keep_probability else replace(part, texture=self.create_texture())
            for part in figure
        ]

    def create_texture(self) -> Texture:
        random = self._random
        return Texture.create_random(
            self._photos, random, np.exp(random.uniform(3.3, 5.3)), random.uniform(0.1, 1.3)
        )

    def create_blob(self) -> list[Part]:
        random = self._random
        stretch = np.exp(random.normal(0, 0.25))
        parts = [self._create_part(0, 0, stretch, 1 / stretch)]
        for _ in range(random.integers(4)):
            (x, y) = random.uniform(-0.4, 0.4, 2)
            (w, h) = random.uniform(0.15, 0.7, 2)
            part = self._create_part(x, y, w, h, max_rotation=0.6)
            parts.append(replace(part, texture=parts[0].texture) if random.random() < 0.4 else part)
        return parts

    def create_person(self) -> list[Part]:
        random = self._random
        width = random.uniform(0.35, 0.6)
        max_rotation = random.uniform(0.1, 0.7)
        torso = self._create_part(0, -0.25, width, 0.75)
        leg_texture = self.create_texture()
        arm_texture = (torso.texture, self.create_texture())[random.integers(2)]
        are_arms_in_box = random.random() < 0.5
        parts = [torso, self._create_part(0, -0.72, 0.24, 0.28)]
        for sign in (-1, 1):
            leg = self._create_part(
                sign * width / 4, 0.05, width / 2.2, 0.85, max_rotation, has_joint_at_top=True
            )
            arm = self._create_part(
                sign * width / 2, -0.55, 0.13, 0.65, 1.5 * max_rotation, has_joint_at_top=True
            )
            parts = [
                replace(leg, texture=leg_texture),
                *parts,
                replace(arm, texture=arm_texture, is_in_box=are_arms_in_box),
            ]
        return parts

    def create_head(self) -> list[Part]:
        random = self._random
        body = self._create_part(0, 0.45, random.uniform(1.2, 2.6), 3, has_joint_at_top=True)
        hair = self._create_part(0, random.uniform(-0.3, -0.1), *random.uniform(0.9, 1.25, 2))
        face = self._create_part(0, 0, random.uniform(0.75, 1), 1.1)
        neck = replace(self._create_part(0, 0.55, 0.5, 0.5), texture=face.texture, is_in_box=False)
        return [replace(body, is_in_box=False), neck, replace(hair, is_in_box=random.random() < 0.4), face]

    def create_composite(self) -> list[Part]:
        """Return a target that carries an object, or is a part of a larger one."""
        random = self._random
        (x, y) = random.normal(0, 0.5, 2)
        (w, h) = random.uniform(0.6, 3, 2)
        attachment = self._create_part(x, y, w, h, max_rotation=0.3)
        return [
            replace(attachment, is_in_box=False),
            *(self.create_person() if random.random() < 0.4 else self.create_blob()),
        ]

    def create_thin_part(self) -> Part:
        """Return a leg, mast or rope, which leaves most of its figure's box empty."""
        random = self._random
        x, y = random.normal(0, 0.2, 2)
        width, length = random.uniform([0.015, 0.6], [0.09, 1.7])
        part = self._create_part(x, y, width, length, max_rotation=0.2, has_joint_at_top=True)
        return replace(part, polygon=build_affine(0, 0, random.uniform(0, 2 * np.pi)) @ part.polygon)

    def _create_part(
        self,
        x: float,
        y: float,
        w: float,
        h: float,
        max_rotation: float = 0.1,
        has_joint_at_top: bool = False,
    ) -> Part:
        random = self._random
        circle = np.array([np.cos(VERTEX_ANGLES), np.sin(VERTEX_ANGLES)])
        squareness = random.choice([1.5, 2, 2, 3, 5, 20])
        radii = (np.abs(circle) ** squareness).sum(axis=0) ** (-1 / squareness)
        harmonics = np.cos(np.arange(2, 6)[:, None] * VERTEX_ANGLES + random.uniform(0, 7, (4, 1)))
        radii *= 1 + random.normal(0, random.choice([0, 0.03, 0.09]), 4) @ harmonics
        polygon = build_affine(0, has_joint_at_top * h / 2, 0, w / 2, h / 2) @ np.vstack(
            [radii * circle, np.ones_like(radii)]
        )
        return Part(polygon, np.array([x, y]), self.create_texture(), max_rotation)
