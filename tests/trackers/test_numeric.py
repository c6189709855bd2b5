from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from dcftrack.trackers.numeric.conjugate_gradient import ConjugateGradient
from dcftrack.trackers.numeric.fourier import (
    FourierTransform,
    build_cubic_interpolation,
    build_gaussian_label,
    build_origin_shift,
    get_square_grid,
    render_spectra,
    to_complex,
    to_spectrum,
)
from dcftrack.trackers.numeric.peak import PeakFinder
from dcftrack.trackers.runtime.blas import one_blas_thread


@pytest.mark.parametrize("size", [5, 8, 13, 32])
def test_fourier_transform_matches_normalised_numpy_dft(size):
    transform = FourierTransform(3, size)
    grid = get_square_grid(size)
    transform.maps[:] = maps = np.random.default_rng(size).normal(size=(3, size, size))
    spectra = transform.forward()
    assert to_complex(spectra) == pytest.approx(np.fft.fft2(maps)[:, grid.ky, grid.kx] / size**2, abs=1e-6)
    if size % 2:
        assert transform.inverse(spectra) == pytest.approx(maps, abs=1e-5)


def test_coarse_frequencies_are_a_prefix_of_fine_ones():
    coarse = get_square_grid(13)
    fine = get_square_grid(48)
    assert (fine.kx[: coarse.count] == coarse.kx).all()
    assert (fine.ky[: coarse.count] == coarse.ky).all()


def test_label_is_gaussian_of_height_one():
    grid = get_square_grid(32)
    rendered = render_spectra(to_spectrum(build_gaussian_label(grid, 0.05))[None], grid, 64)[0]
    position = (np.arange(64) + 0.5) / 64 - 0.5
    assert rendered == pytest.approx(
        np.exp(-(position**2 + position[:, None] ** 2) / (2 * 0.05**2)), abs=1e-4
    )


def test_cubic_interpolation_matches_transform_of_kernel():
    t = np.linspace(0, 2, 20001)
    kernel = np.where(t < 1, 1.25 * t**3 - 2.25 * t**2 + 1, -0.75 * (t**3 - 5 * t**2 + 8 * t - 4))
    grid = get_square_grid(9)
    axis_gains = [2 * np.trapezoid(kernel * np.cos(2 * np.pi * k / 9 * t), t) for k in range(5)]
    expected = np.take(axis_gains, np.abs(grid.ky)) * np.take(axis_gains, grid.kx)
    assert build_cubic_interpolation(grid) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_peak_finder_is_subcell_accurate(seed):
    grid = get_square_grid(32)
    (x, y) = np.random.default_rng(seed).uniform(-0.49, 0.49, 2)
    peak = PeakFinder(32)(build_origin_shift(grid, -x, -y) * build_gaussian_label(grid, 0.04))
    assert (peak.x, peak.y) == pytest.approx((x, y), abs=2e-5)
    assert peak.height == pytest.approx(1, abs=2e-3)


def test_flat_response_peaks_at_origin():
    assert PeakFinder(8)(np.zeros((2, get_square_grid(8).count), np.float32)) == (0, 0, 0)


@pytest.mark.parametrize(("momentum", "call_count", "iterations"), [(0.0, 1, 40), (0.9, 20, 3)])
def test_conjugate_gradient_agrees_with_a_dense_solution(momentum, call_count, iterations):
    random = np.random.default_rng(0)
    root = random.normal(size=(20, 20))
    matrix = (root @ root.T + 2 * np.eye(20)).astype("f")
    right_hand_side = random.normal(size=20).astype("f")
    solver = ConjugateGradient(momentum)
    x = np.zeros(20, "f")
    for _ in range(call_count):
        solver.solve(matrix.__matmul__, x, right_hand_side - matrix @ x, matrix.diagonal().copy(), iterations)
    assert x == pytest.approx(np.linalg.solve(matrix, right_hand_side), abs=1e-4)


def test_blas_limit_applies_in_any_thread_and_is_restored():
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    libraries = [library for library in libraries if "numpy" in library.filepath] or libraries

    def get_thread_counts():
        return [library.get_num_threads() for library in libraries]

    def get_limited_counts():
        with one_blas_thread:
            return get_thread_counts()

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        before = get_thread_counts()
        assert set(get_limited_counts()) == set(pool.submit(get_limited_counts).result()) == {1}
        assert get_thread_counts() == before
