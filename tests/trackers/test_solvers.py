"""Each solver against a dense least-squares solution of a tiny problem, set up in the spatial domain."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import minimize

from dcftrack.trackers.numeric.fourier import FourierTransform, get_square_grid
from dcftrack.trackers.numeric.layout import FeatureBlock, SpectrumLayout
from dcftrack.trackers.sample_memory.covariance import CovarianceSampleMemory
from dcftrack.trackers.sample_memory.decaying import DecayingSampleMemory
from dcftrack.trackers.sample_memory.decontaminated import DecontaminatedSampleMemory, solve_sample_weights
from dcftrack.trackers.sample_memory.mixture import GmmSampleMemory
from dcftrack.trackers.solvers.constrained import AdmmSolver, ProximalGradientSolver
from dcftrack.trackers.solvers.factorised import Factorisation, JointProblem, project_sample
from dcftrack.trackers.solvers.kernel import (
    KernelSolver,
    create_gaussian_kernel,
    create_polynomial_kernel,
    evaluate_linear_kernel,
)
from dcftrack.trackers.solvers.regularised import SolverSchedule, SrdcfSolver
from dcftrack.trackers.solvers.regulariser import Regulariser
from dcftrack.trackers.solvers.ridge import SOLUTIONS, PrimalSolver

GRID_SIZE = 7
CELL_COUNT = 49
LABEL_WIDTH = 0.1
LEARNING_RATE = 0.3
REGULARISATION = 2e-3
RELATIVE_TARGET_SIZE = (0.45, 0.7)


def create_layout(channels, size=GRID_SIZE):
    return SpectrumLayout([FeatureBlock("test", channels, get_square_grid(size))])


def generate_maps(samples, channels, size=GRID_SIZE, seed=0):
    return np.random.default_rng(seed).normal(size=(samples, channels, size, size))


def encode_maps(maps):
    transform = FourierTransform(*maps.shape[:2])
    transform.maps[:] = maps
    return transform.forward().ravel()


def decode_maps(vector, size=GRID_SIZE, output_size=None):
    spectra = vector.reshape(-1, 2, get_square_grid(size).count)
    return FourierTransform(len(spectra), output_size or size).inverse(spectra).astype(float)


def build_shift_matrix(maps):
    """One row for each cyclic shift, so that a product with a filter is their convolution."""
    mirrored = np.roll(maps[:, ::-1, ::-1], 1, axis=(1, 2))
    return np.array([np.roll(mirrored, shift, axis=(1, 2)).ravel() for shift in np.ndindex(maps.shape[1:])])


def compute_decaying_weights(count):
    return (1 - LEARNING_RATE) ** np.arange(count)[::-1] * np.where(np.arange(count), LEARNING_RATE, 1)


def solve_dense_filter(samples, weights, label, penalty, is_free=None):
    """Minimise Σ α mean((f * x - y)²) + fᵀ penalty f / cells, where * averages over the cells."""
    rows = [build_shift_matrix(maps) / CELL_COUNT for maps in samples]
    normal = sum(a * row.T @ row for a, row in zip(weights, rows, strict=True)) + penalty
    right_hand_side = sum(
        a * row.T @ decode_maps(label).ravel() for a, row in zip(weights, rows, strict=True)
    )
    is_free = np.ones(len(right_hand_side), bool) if is_free is None else is_free
    solution = np.zeros(len(right_hand_side))
    solution[is_free] = np.linalg.solve(normal[np.ix_(is_free, is_free)], right_hand_side[is_free])
    return solution.reshape(samples.shape[1:])


def train_on_samples(solver, samples):
    for frame_index, maps in enumerate(samples):
        solver.add_sample(encode_maps(maps), frame_index)
        solver.train_filter(frame_index)
    return solver


def assert_close(actual, expected, tolerance=1e-3):
    assert np.linalg.norm(actual - expected) < tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("solution", "count", "channels"),
    [
        ("primal", 4, 3),
        ("dual", 4, 3),
        ("dual", 2, 5),
        # One sample makes two of the approximations exact; with one channel, the other two are MOSSE.
        ("independent-samples", 1, 3),
        ("combined", 1, 3),
        ("independent-channels", 4, 1),
        ("combined", 4, 1),
    ],
)
def test_ridge_solver_matches_dense_solution(solution, count, channels):
    samples = generate_maps(count, channels)
    solver = train_on_samples(
        SOLUTIONS[solution](create_layout(channels), LABEL_WIDTH, LEARNING_RATE, REGULARISATION), samples
    )
    expected = solve_dense_filter(
        samples, compute_decaying_weights(count), solver.label, REGULARISATION * np.eye(channels * CELL_COUNT)
    )
    assert_close(decode_maps(solver.filters), expected)
    assert solver.get_sample_view().weights == pytest.approx(compute_decaying_weights(count))


@pytest.mark.parametrize("solution", ["independent-samples", "independent-channels"])
def test_ridge_approximations_average_independent_solutions(solution):
    samples = generate_maps(3, 2)
    solver = train_on_samples(
        SOLUTIONS[solution](create_layout(2), LABEL_WIDTH, LEARNING_RATE, REGULARISATION), samples
    )
    if solution == "independent-samples":
        parts = [
            solve_dense_filter(maps[None], [1], solver.label, REGULARISATION * np.eye(2 * CELL_COUNT))
            for maps in samples
        ]
        expected = np.average(parts, axis=0, weights=compute_decaying_weights(3))
    else:
        parts = [
            solve_dense_filter(
                samples[:, [d]],
                compute_decaying_weights(3),
                solver.label,
                REGULARISATION * np.eye(CELL_COUNT),
            )
            for d in (0, 1)
        ]
        expected = np.concatenate(parts) / 2
    assert_close(decode_maps(solver.filters), expected)


@pytest.mark.parametrize(
    ("kernel", "reference_kernel"),
    [
        (create_gaussian_kernel(1.2), lambda a, b: np.exp(-np.mean((a - b) ** 2) / 1.2**2)),
        (create_polynomial_kernel(3), lambda a, b: (np.mean(a * b) + 1) ** 3),
        (evaluate_linear_kernel, lambda a, b: np.mean(a * b)),
    ],
)
def test_kernel_solver_matches_kernel_ridge_regression_on_all_shifts(kernel, reference_kernel):
    train, test = generate_maps(2, 3)
    test = np.roll(train, (2, 1), axis=(1, 2)) + 0.3 * test
    solver = train_on_samples(
        KernelSolver(create_layout(3), LABEL_WIDTH, LEARNING_RATE, REGULARISATION, kernel), [train]
    )
    gram, cross_kernel = (
        np.array([[reference_kernel(a, b) for b in build_shift_matrix(train)] for a in build_shift_matrix(z)])
        for z in (train, test)
    )
    dual = np.linalg.solve(
        gram + REGULARISATION * CELL_COUNT * np.eye(CELL_COUNT), decode_maps(solver.label).ravel()
    )
    assert_close(decode_maps(solver.respond(encode_maps(test))).ravel(), cross_kernel @ dual)


def test_constrained_solvers_match_dense_solution_inside_mask(monkeypatch):
    samples = generate_maps(3, 2)
    penalty = REGULARISATION * np.eye(2 * CELL_COUNT)
    proximal = train_on_samples(
        ProximalGradientSolver(
            create_layout(2), LABEL_WIDTH, LEARNING_RATE, REGULARISATION, RELATIVE_TARGET_SIZE, 200
        ),
        samples,
    )
    is_free = np.tile(proximal.mask.ravel() > 0, 2)
    assert is_free.sum() == 2 * 3 * 5
    assert_close(
        decode_maps(proximal.filters),
        solve_dense_filter(samples, compute_decaying_weights(3), proximal.label, penalty, is_free),
    )

    # The published penalty grows so fast that ADMM stops early; with a constant one it converges.
    monkeypatch.setattr(AdmmSolver, "PENALTY_GROWTH", 1.0)
    admm = train_on_samples(
        AdmmSolver(create_layout(2), LABEL_WIDTH, LEARNING_RATE, REGULARISATION, RELATIVE_TARGET_SIZE, 200),
        samples,
    )
    mean = np.average(samples, axis=0, weights=compute_decaying_weights(3))
    assert_close(decode_maps(admm.filters), solve_dense_filter(mean[None], [1], admm.label, penalty, is_free))


def create_srdcf_solver(memory, centre=0.02, edge=0.08):
    regulariser = Regulariser(memory.layout, RELATIVE_TARGET_SIZE, centre, edge)
    return SrdcfSolver(
        memory, LABEL_WIDTH, regulariser, SolverSchedule(first_iterations=150, iterations=150, interval=1)
    )


def build_interpolation_matrix(size, fine):
    return np.array(
        [
            decode_maps(encode_maps(cell.reshape(1, size, size)), size, fine).ravel()
            for cell in np.eye(size**2)
        ]
    ).T


def build_penalty_matrix(regulariser, size):
    """The mean of (ω f)² over continuous position, exact on a grid that is fine enough."""
    omega = np.fft.ifftshift(regulariser.render_penalty(21)).ravel()
    weighted = omega[:, None] * build_interpolation_matrix(size, 21)
    return weighted.T @ weighted / 21**2


@pytest.mark.parametrize("memory", [CovarianceSampleMemory, DecayingSampleMemory, GmmSampleMemory])
def test_srdcf_solver_matches_dense_solution(memory):
    samples = generate_maps(4, 2)
    solver = train_on_samples(
        create_srdcf_solver(
            memory(create_layout(2), LEARNING_RATE, *([] if memory is CovarianceSampleMemory else [4])),
        ),
        samples,
    )
    penalty = np.kron(np.eye(2), CELL_COUNT * build_penalty_matrix(solver.regulariser, GRID_SIZE))
    assert_close(
        decode_maps(solver.filters),
        solve_dense_filter(samples, compute_decaying_weights(4), solver.label, penalty),
    )


def test_constant_regulariser_gives_standard_filter():
    samples = generate_maps(4, 3)
    constant = train_on_samples(
        create_srdcf_solver(
            CovarianceSampleMemory(create_layout(3), LEARNING_RATE), REGULARISATION**0.5, REGULARISATION**0.5
        ),
        samples,
    )
    assert_close(
        constant.filters,
        train_on_samples(
            PrimalSolver(create_layout(3), LABEL_WIDTH, LEARNING_RATE, REGULARISATION), samples
        ).filters,
    )


@pytest.mark.parametrize("target_pixels", [(50, 50), (32, 78), (100, 24), (200, 10)])
def test_regulariser_has_its_edge_penalty_at_each_edge_of_the_target(target_pixels):
    width, height = target_pixels
    omega = Regulariser(create_layout(1), (width / 201, height / 201), 0.1, 3.0).render_penalty(201)
    assert omega[100, 100] == pytest.approx(0.1, abs=1e-4) == omega.min()
    edge_penalties = omega[100, 100 + width // 2], omega[100 + height // 2, 100]
    assert edge_penalties == pytest.approx((3.0, 3.0), rel=1e-3)


def test_regulariser_is_bounded_for_a_target_wider_than_the_search_region():
    omega = Regulariser(create_layout(1), (2.0, 0.5), 0.1, 3.0).render_penalty(201)
    assert omega[100].max() == pytest.approx(3.0, rel=1e-3)


def test_blocks_of_two_resolutions_match_dense_continuous_filter():
    fine = generate_maps(1, 1)[0]
    coarse = generate_maps(1, 1, size=3, seed=1)[0]
    layout = SpectrumLayout(
        [FeatureBlock("coarse", 1, get_square_grid(3)), FeatureBlock("fine", 1, get_square_grid(GRID_SIZE))]
    )
    solver = create_srdcf_solver(DecayingSampleMemory(layout, LEARNING_RATE, 1))
    solver.add_sample(np.concatenate([encode_maps(coarse), encode_maps(fine)]), 0)
    solver.train_filter(0)
    upsampling = build_interpolation_matrix(3, GRID_SIZE)
    rows = (
        np.hstack(
            [
                build_shift_matrix((upsampling @ coarse.ravel()).reshape(1, GRID_SIZE, GRID_SIZE))
                @ upsampling,
                build_shift_matrix(fine),
            ]
        )
        / CELL_COUNT
    )
    penalty = CELL_COUNT * block_diag(
        *(build_penalty_matrix(solver.regulariser, size) for size in (3, GRID_SIZE))
    )
    expected = np.linalg.solve(rows.T @ rows + penalty, rows.T @ decode_maps(solver.label).ravel())
    actual = [
        decode_maps(block, size).ravel()
        for block, size in zip(layout.split_blocks(solver.filters), (3, GRID_SIZE), strict=True)
    ]
    assert_close(np.concatenate(actual), expected)


def test_factorisation_reduces_joint_loss():
    maps = generate_maps(1, 4)[0]
    full_layout = create_layout(4)
    solver = create_srdcf_solver(DecayingSampleMemory(create_layout(2), LEARNING_RATE, 1))
    penalty = np.kron(np.eye(2), build_penalty_matrix(solver.regulariser, GRID_SIZE))
    size = solver.layout.size

    def compute_loss(unknowns):
        filters = decode_maps(unknowns[:size].astype("f")).ravel()
        projection = unknowns[size:].reshape(4, 2)
        error = (
            build_shift_matrix(np.tensordot(projection, maps, (0, 0))) @ filters / CELL_COUNT
            - decode_maps(solver.label).ravel()
        )
        return np.mean(error**2) + filters @ penalty @ filters + 1e-3 * np.sum(projection**2)

    random = np.random.default_rng(1)
    point, direction = (
        np.append(encode_maps(random.normal(size=(2, GRID_SIZE, GRID_SIZE))), random.normal(size=8)).astype(
            "f"
        )
        for _ in range(2)
    )
    gradient = JointProblem(solver, full_layout, encode_maps(maps)[None], 1e-3).linearise(point)
    slope = (compute_loss(point + 0.01 * direction) - compute_loss(point - 0.01 * direction)) / 0.02
    assert 4 * gradient @ direction == pytest.approx(slope, rel=2e-3)

    projection = np.eye(4, 2, dtype="f")
    fixed = create_srdcf_solver(DecayingSampleMemory(create_layout(2), LEARNING_RATE, 1))
    fixed.add_sample(project_sample(full_layout, encode_maps(maps), [projection]), 0)
    fixed.train_filter(0)
    before = compute_loss(np.append(fixed.filters, projection))
    Factorisation(regularisation=1e-3, iterations=8).learn_projections(
        solver, full_layout, encode_maps(maps)[None], [projection]
    )
    assert compute_loss(np.append(solver.filters, projection)) < 0.95 * before


@pytest.mark.parametrize("seed", range(5))
def test_decontamination_solves_its_quadratic_programme(seed):
    random = np.random.default_rng(seed)
    losses = random.uniform(0, 1.5, 8)
    priors = random.dirichlet(np.full(8, 5))
    expected = minimize(
        lambda a: a @ losses + np.sum(a**2 / priors) / 5,
        priors,
        bounds=[(0, 1)] * 8,
        constraints={"type": "eq", "fun": lambda a: a.sum() - 1},
        tol=1e-12,
    ).x
    assert solve_sample_weights(losses, priors, 5) == pytest.approx(expected, abs=1e-5)


def test_corrupted_sample_gets_zero_weight():
    samples = generate_maps(1, 2) + 0.05 * generate_maps(25, 2, seed=1)
    samples[20] = generate_maps(1, 2, seed=2)[0]
    view = train_on_samples(
        create_srdcf_solver(DecontaminatedSampleMemory(create_layout(2), 0.035, 16, 0.5, 8)), samples
    ).get_sample_view()
    assert view.weights.sum() == pytest.approx(1) == view.priors.sum()
    assert view.frames[view.weights == 0].tolist() == [20]


@pytest.mark.parametrize("seed", range(5))
def test_gmm_preserves_gram_matrix_and_weighted_mean(seed):
    random = np.random.default_rng(seed)
    mixture = GmmSampleMemory(create_layout(2), 0.1, 4)
    # No component is replaced, since that would drop its part of the mean.
    mixture._min_weight = 0
    appearances = generate_maps(6, 2, seed=seed)
    mean = 0
    for frame_index in range(60):
        maps = appearances[random.integers(6)] + 0.2 * random.normal(size=appearances[0].shape)
        mixture.add_sample(encode_maps(maps), frame_index)
        mean = 0.9 * mean + 0.1 * maps if frame_index else maps
    components = np.array([decode_maps(sample).ravel() for sample in mixture.samples])
    assert_close(mixture.weights @ components, mean.ravel())
    assert_close(2 * mixture.gram, components @ components.T / CELL_COUNT)


def test_gmm_gives_each_appearance_a_component_and_thumbnail():
    appearances = generate_maps(3, 2)
    mixture = GmmSampleMemory(create_layout(2), 0.05, 3)
    for frame_index, appearance_index in enumerate([0] * 10 + [1] * 10 + [2] * 10):
        mixture.add_sample(
            encode_maps(appearances[appearance_index]),
            frame_index,
            np.full((32, 32, 3), 100 * appearance_index, np.uint8),
        )
    view = mixture.get_sample_view()
    assert view.thumbnails[:, 0, 0, 0].tolist() == [0, 100, 200]
    assert view.weights == pytest.approx([0.95**20, 0.95**10 - 0.95**20, 1 - 0.95**10])
