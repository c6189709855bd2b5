import itertools
import os
import platform
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import ndimage

from dcftrack.trackers import Box
from dcftrack.trackers.features.colour import ColourNames, get_colour_table, get_intensity_table
from dcftrack.trackers.features.hog import Hog, compute_fhog
from dcftrack.trackers.features.patch_sampler import PatchSamplerFactory
from dcftrack.trackers.features.resample import resample_regions
from support.scenes import generate_texture


def compute_reference_fhog(patch, cell_size):
    """The definition, pixel by pixel."""
    image = np.atleast_3d(patch).astype(float)
    dy, dx = np.gradient(image, axis=(0, 1))
    rows = image.shape[0] // cell_size
    columns = image.shape[1] // cell_size
    votes = np.zeros((18, rows + 2, columns + 2))
    for y, x in np.ndindex(image.shape[:2]):
        channel = np.argmax(dx[y, x] ** 2 + dy[y, x] ** 2)
        u, v = dx[y, x, channel], dy[y, x, channel]
        # Vertical gradients lie between two directions, and are assigned to the lower one.
        direction = round(np.degrees(np.arctan2(v, u)) / 20 - 1e-9) % 18
        (row, y_weight), (column, x_weight) = (divmod((pixel + 0.5) / cell_size + 0.5, 1) for pixel in (y, x))
        weights = np.outer([1 - y_weight, y_weight], [1 - x_weight, x_weight])
        votes[direction, int(row) : int(row) + 2, int(column) : int(column) + 2] += np.hypot(u, v) * weights
    signed = votes[:, 1:-1, 1:-1] / cell_size**2
    signed[:, [0, -1]] *= 8 / 7
    signed[:, :, [0, -1]] *= 8 / 7
    unsigned = signed[:9] + signed[9:]
    energy = np.square(unsigned).sum(axis=0)
    blocks = energy[1:, 1:] + energy[:-1, 1:] + energy[1:, :-1] + energy[:-1, :-1]
    blocks = np.pad((blocks + 1e-7) ** -0.5, 1, mode="edge")
    norms = np.array([blocks[1:, 1:], blocks[:-1, 1:], blocks[1:, :-1], blocks[:-1, :-1]])[:, None]
    clipped = np.minimum(signed * norms, 0.2)
    return np.concatenate(
        [
            clipped.sum(axis=0) / 2,
            np.minimum(unsigned * norms, 0.2).sum(axis=0) / 2,
            0.2357 * clipped.sum(axis=1),
        ]
    )


@pytest.mark.parametrize(("cell_size", "is_grey"), list(itertools.product((2, 4, 6), (False, True))))
def test_fhog_matches_definition_for_each_patch(cell_size, is_grey):
    patches = np.array(
        [generate_texture(seed, (5 * cell_size, 4 * cell_size), grain=1.0) for seed in range(3)]
    )
    patches = patches[..., 0].copy() if is_grey else patches
    maps = compute_fhog(patches, cell_size)
    for index, patch in enumerate(patches):
        assert maps[:, index] == pytest.approx(compute_reference_fhog(patch, cell_size), abs=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_resampling_matches_scipy_interpolation(seed):
    random = np.random.default_rng(seed)
    image = generate_texture(seed, (50, 40))
    (x, y) = random.uniform(-30, 55, 2)
    (w, h) = random.uniform(3, 30, 2)
    steps = (np.arange(20) + 0.5) / 20
    coordinates = np.meshgrid(y + h * steps - 0.5, x + w * steps - 0.5, indexing="ij")
    planes = [
        ndimage.map_coordinates(plane, coordinates, float, order=1, mode="nearest")
        for plane in image.transpose(2, 0, 1)
    ]
    for stored in (image, np.asfortranarray(image), image.astype(">u2")):
        patch = resample_regions(stored, np.array([[x, y, w, h]]), 20)[0]
        assert patch == pytest.approx(np.stack(planes, axis=-1), abs=0.51)


def test_downsampling_suppresses_aliasing():
    stripes = np.tile(np.array([0, 255], np.uint8), (120, 60))
    assert resample_regions(stripes, np.array([[10.0, 10, 90, 90]]), 30) == pytest.approx(127.5, abs=65)


def test_lookup_tables_are_zero_mean_memberships():
    assert np.square(get_colour_table()).sum(axis=1).max() <= 10 / 11 + 1e-5
    # Black has half of each of the first two splines.
    assert np.square(get_intensity_table()[0]).sum() == pytest.approx(1 / 2 - 1 / 6)


@pytest.mark.parametrize("is_grey", [False, True])
@pytest.mark.parametrize(("count", "grid_size", "cell_size"), [(1, 32, 6), (3, 7, 4), (2, 5, 2)])
def test_colour_names_are_cell_means_of_table_at_half_resolution(is_grey, count, grid_size, cell_size):
    size = grid_size * cell_size
    patches = np.random.default_rng(size).integers(0, 256, (count, size, size, 3)[: 4 - is_grey], np.uint8)
    maps = ColourNames(size, cell_size, is_grey).compute_maps(patches)[0]
    for index, patch in enumerate(patches):
        halved = cv2.resize(patch, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        rows = get_intensity_table()[halved] if is_grey else get_colour_table()[halved // 8 @ [32**2, 32, 1]]
        means = rows.reshape(grid_size, cell_size // 2, grid_size, cell_size // 2, -1).mean(axis=(1, 3))
        assert maps[:, index] == pytest.approx(means.transpose(2, 0, 1)[: len(maps)], abs=1e-5)


def test_shades_of_a_colour_are_nearer_to_each_other_than_to_another_colour():
    colours = np.array([(30, 30, 220), (40, 40, 160), (200, 90, 40)], np.uint8)
    patches = np.broadcast_to(colours[:, None, None], (3, 8, 8, 3)).copy()
    red, dull_red, blue = ColourNames(8, 4, is_grey=False).compute_maps(patches)[0][:, :, 0, 0].T
    assert np.linalg.norm(red - dull_red) < np.linalg.norm(red - blue) / 2


def test_grey_detection_notices_small_coloured_target():
    image = np.repeat(generate_texture(0, (640, 480))[..., :1], 3, axis=2)
    box = Box(300, 200, 6, 6)
    assert PatchSamplerFactory(image, box).is_grey
    image[200:206, 300:306] = (0, 0, 255)
    assert not PatchSamplerFactory(image, box).is_grey


def test_intensity_range_stretches_narrow_data_and_widens_after_dark_start():
    image = generate_texture(0, (64, 64))[..., 0].astype(np.uint16)
    box = Box(0, 0, 64, 64)
    thermal = 29000 + image
    assert np.ptp(PatchSamplerFactory(thermal, box).create_sampler(thermal).extract_patch(box, 64)) > 100
    assert PatchSamplerFactory(image, box).create_sampler(16 * image).extract_patch(box, 64) == pytest.approx(
        image, abs=1.5
    )


@pytest.mark.parametrize("position", [(0, 0), (8, 11), (101, 203), (239, 319)])
@pytest.mark.parametrize(("dtype", "offset", "gain"), [("u2", 0, 16), ("u2", 9000, 1), ("f4", 0, 1 / 255)])
def test_hot_pixel_does_not_change_intensity_range(position, dtype, offset, gain):
    clean = (offset + gain * generate_texture(0, (320, 240))[..., 0].astype(float)).astype(dtype)
    faulty = clean.copy()
    faulty[position] = 65535
    box = Box(40, 40, 48, 48)
    expected = PatchSamplerFactory(clean, box).create_sampler(clean).extract_patch(box, 48)
    assert np.ptp(expected) > 50
    for first_image in (clean, faulty):
        actual = PatchSamplerFactory(first_image, box).create_sampler(faulty).extract_patch(box, 48)
        assert np.abs(actual.astype(int) - expected).max() <= 2


def test_small_bright_target_sets_intensity_range():
    image = np.full((480, 640), 100, np.uint16)
    image[202:205, 307:310] = 4000
    box = Box(307, 202, 3, 3)
    patch = PatchSamplerFactory(image, box).create_sampler(image).extract_patch(box, 3)
    assert np.unique(patch).tolist() == [round(4000 / 4095 * 255)]


def test_tall_region_keeps_subpixel_position():
    ramp = np.tile(np.arange(1200, dtype=np.float32)[:, None] % 50 * 5, (1, 40))
    for size in (960, 1000):
        regions = np.array([[0, 100 + shift, 40, size] for shift in np.arange(0, 1, 0.1)])
        patches = resample_regions(ramp, regions, 192)[:, :, 0].astype(float)
        on_slopes = np.ptp(patches, axis=0) < 10
        shifts = (patches - patches[0])[:, on_slopes].mean(axis=1) / 5
        assert shifts == pytest.approx(np.arange(0, 1, 0.1), abs=0.1)


@pytest.mark.parametrize("feature", [Hog(192, 6), ColourNames(192, 6, is_grey=False)])
def test_low_resolution_features_correlate_with_full_ones(feature):
    image = generate_texture(1, (300, 300), grain=4.0, contrast=60)
    region = np.array([[20.0, 30, 250, 250]])
    low_resolution = feature.create_low_resolution()
    assert (low_resolution.patch_size, low_resolution.shapes) == (128, feature.shapes)
    maps = [
        variant.compute_maps(resample_regions(image, region, variant.patch_size))[0].ravel()
        for variant in (feature, low_resolution)
    ]
    assert np.corrcoef(maps)[0, 1] > 0.9


GRADIENT_SCRIPT = """
import numpy as np, main
from dcftrack.trackers.features import hog
arrays = np.zeros(64, "B"), hog._get_edge_flags(1, 8, 8), 8, np.zeros(64, "f"), np.zeros(64, "B")
hog._compute_gradients(*arrays)
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="compiles for x86")
@pytest.mark.slow
def test_gradient_kernel_vectorises_without_avx_512(tmp_path):
    """If they do not, they take half of a frame."""
    settings = {
        "CPU_NAME": "x86-64-v2",
        "CPU_FEATURES": "",
        "DUMP_OPTIMIZED": "1",
        "CACHE_DIR": str(tmp_path),
    }
    environment = os.environ | {f"NUMBA_{name}": value for name, value in settings.items()}
    root = Path(__file__).parents[2]
    assert b"llvm.sqrt.v4f32" in subprocess.check_output(
        [sys.executable, "-c", GRADIENT_SCRIPT], cwd=root, env=environment
    )
