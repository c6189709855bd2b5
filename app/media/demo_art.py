"""The demo's procedural images. Colours are BGR, and sprites are BGRA with premultiplied alpha."""

from functools import cache

import cv2
import numpy as np

WIDTH, HEIGHT = 960, 540
BALLOON_ASPECT = 1.36

Colour = tuple[int, int, int]

_SKY = {
    0: (118, 62, 34),
    130: (168, 108, 84),
    250: (176, 146, 188),
    340: (150, 182, 252),
    420: (150, 214, 255),
}
_SUN = (330, 372)
# Baseline, height, and colours at the crest and in the valley, from the farthest ridge to the nearest.
_RIDGES = (
    (392, 62, (168, 140, 190), (164, 178, 236)),
    (428, 54, (142, 104, 136), (156, 140, 190)),
    (466, 44, (108, 72, 84), (130, 100, 128)),
    (512, 26, (62, 42, 38), (48, 32, 26)),
)


@cache
def draw_landscape() -> np.ndarray:
    random = np.random.default_rng(11)
    # Sky, haze and glow are smooth, so they are drawn at low resolution and upscaled.
    y, x = np.mgrid[2:HEIGHT:4, 2:WIDTH:4].astype(np.float32)
    sky = np.dstack([np.interp(y, list(_SKY), channel) for channel in zip(*_SKY.values(), strict=True)])
    haze = sum(_generate_noise(random, 7 * 2**n, 3 * 2**n, y.shape) / 2**n for n in range(4))
    sky += np.clip(haze, 0, None)[..., None] * (8, 13, 20) * np.sin(y / 420 * np.pi).clip(0)[..., None]
    sky += np.exp(-np.hypot((x - _SUN[0]) / 1.7, y - _SUN[1]) / 70)[..., None] * (50, 70, 60)
    image = cv2.resize(sky.clip(0, 255).astype(np.uint8), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    cv2.circle(image, _SUN, 30, (222, 246, 255), -1, cv2.LINE_AA)

    rows = np.arange(300, HEIGHT, dtype=np.float32)[:, None]
    land = image[300:]
    for baseline, amplitude, crest, valley in _RIDGES:
        knots = (np.linspace(0, WIDTH, 5 * 2**n) for n in range(6))
        octaves = (np.interp(np.arange(WIDTH), k, random.uniform(-1, 1, len(k))) * 4 / len(k) for k in knots)
        skyline = (baseline - amplitude * sum(octaves, np.zeros(WIDTH))).astype(np.float32)
        alpha = (rows - skyline).clip(0, 1)
        mist = ((rows - baseline + amplitude / 2) / (amplitude * 1.5)).clip(0, 1)
        colours = ((1 - mist) * crest + mist * valley).astype(np.uint8)[:, None]
        land[:] = cv2.blendLinear(cv2.repeat(colours, 1, WIDTH), land, alpha, 1 - alpha)
    for column in random.integers(0, WIDTH, 110):
        _draw_pine(image, column, skyline[column] + 4, random.uniform(16, 40), _RIDGES[-1][2])
    return image


def draw_balloon(stripes: tuple[Colour, ...], width: int) -> np.ndarray:
    """A hot-air balloon that fills its sprite exactly."""
    size = width, round(width * BALLOON_ASPECT)
    y, x = np.mgrid[0 : BALLOON_ASPECT : 2j * size[1], -0.5 : 0.5 : 2j * size[0]]  # type: ignore[misc]
    taper = np.interp(y, (0.46, 0.58, 0.7, 0.82, 0.96, 1.08), (0.5, 0.482, 0.428, 0.342, 0.21, 0.1))
    radius = np.where(y < 0.46, 0.5 * np.sqrt((1 - (1 - y / 0.46) ** 2).clip(1e-6)), taper)
    longitude = np.arcsin((x / radius).clip(-1, 1))
    gore = longitude / np.pi * 9 + 0.5
    colour = np.array(stripes, float)[np.floor(gore).astype(int) % len(stripes)]
    colour[(y > 0.98)] = stripes[0]
    light = 0.5 + 0.42 * np.cos(longitude + 0.45) + 0.12 * np.sin(gore % 1 * np.pi) - 0.3 * (y - 0.45) ** 2
    sprite = np.dstack([colour * light[..., None], np.full_like(x, 255)])
    sprite[(np.abs(x) > radius) | (y > 1.08)] = 0
    ropes = (y > 1.08) & (np.abs(np.abs(x) - np.interp(y, (1.08, 1.23), (0.092, 0.066))) < 0.007)
    sprite[ropes & (y < 1.23)] = (40, 40, 56, 255)
    sprite[np.hypot(x / 0.022, (y - 1.13) / 0.045) < 1] = (120, 220, 255, 255)
    sprite[(y >= 1.23) & (np.abs(x) < 0.085 - (y - 1.23) / 9)] = (44, 78, 122, 255)
    sprite[(y >= 1.22) & (y < 1.25) & (np.abs(x) < 0.092)] = (30, 48, 78, 255)
    return cv2.resize(sprite.clip(0, 255).astype(np.uint8), size, interpolation=cv2.INTER_AREA)


@cache
def draw_cloud() -> np.ndarray:
    """A union of soft-edged discs, with a vertical colour gradient."""
    y, x = np.mgrid[0:124, 0:190].astype(np.float32)
    discs = (
        (92, 46, 43),
        (130, 66, 33),
        (56, 68, 32),
        (160, 92, 25),
        (138, 106, 24),
        (28, 97, 24),
        (62, 102, 27),
        (104, 99, 30),
    )
    sprite = np.zeros((*y.shape, 4), np.float32)
    for cx, cy, radius in discs:
        alpha = ((radius - np.hypot(x - cx, y - cy)) / 2).clip(0, 1) * ((115 - y) / 3).clip(0, 1)
        shade = (0.8 * y / 124 + 0.22 * (y - cy + radius) / (2 * radius)).clip(0, 1)[..., None]
        colour = (1 - shade) * (246, 230, 236, 255) + shade * (190, 168, 226, 255)
        sprite += alpha[..., None] * (colour - sprite)
    return sprite.round().astype(np.uint8)


def _generate_noise(
    random: np.random.Generator, rows: int, columns: int, shape: tuple[int, ...]
) -> np.ndarray:
    return cv2.resize(random.normal(size=(rows, columns)), shape[::-1], interpolation=cv2.INTER_CUBIC)


def _draw_pine(image: np.ndarray, x: float, base_y: float, height: float, colour: Colour) -> None:
    for tier in range(3):
        base, half_width = base_y - height * tier / 4, height * (0.26 - 0.055 * tier)
        corners = np.array([(x - half_width, base), (x + half_width, base), (x, base - height / 2)])
        cv2.fillConvexPoly(image, (corners * 16).astype(np.int32), colour, cv2.LINE_AA, 4)
