import numpy as np
import pytest
import torch

from dcftrack.trackers.features.encoder import Encoder
from dcftrack.trackers.features.feature import Feature, MapShape, normalise_and_project
from dcftrack.trackers.numeric.peak import PeakFinder
from dcftrack.trackers.solvers.ridge import PrimalSolver, SharedDenominatorSolver
from dcftrack.trackers.training.filter_layer import FilterLayer
from dcftrack.trackers.training.losses import LOSSES
from dcftrack.trackers.training.siamese import normalise_root_mean_square


class ConstantFeature(Feature):
    def __init__(self, maps):
        self.patch_size = 0
        self.shapes = (MapShape("given", *maps.shape[1:3]),)
        self._maps = maps

    def compute_maps(self, patches):
        return [self._maps.swapaxes(0, 1)]


def generate_maps(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize("size", [12, 15])
@pytest.mark.parametrize("solver_class", [SharedDenominatorSolver, PrimalSolver])
def test_filter_layer_matches_ridge_solver(size, solver_class):
    maps = generate_maps(2, 5, size, size).astype(np.float32)
    encoder = Encoder([ConstantFeature(maps)], continuous=False)
    exemplar, search = encoder.encode_maps(encoder.extract_maps(lambda size: None))
    solver = solver_class(encoder.layout, 0.06, 0.1, 1e-3)
    solver.add_sample(exemplar, 0)
    solver.train_filter(0)
    scores = FilterLayer(size, 0.06, 1e-3)(*torch.from_numpy(maps).chunk(2))[0]
    np.testing.assert_allclose(scores, PeakFinder(size).compute_scores(solver.respond(search)), atol=1e-5)


@pytest.mark.parametrize("size", [5, 6])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.slow
def test_gradients_agree_with_finite_differences(size, loss):
    layer = FilterLayer(size, 0.15, 1e-2).double()
    loss_function = LOSSES[loss]().double()
    maps = [torch.tensor(array, requires_grad=True) for array in generate_maps(2, 2, 2, size, size)]
    shifts = torch.tensor([[0.1, -0.2], [0, 0.05]], dtype=torch.float64)
    assert torch.autograd.gradcheck(layer, maps)
    assert torch.autograd.gradcheck(lambda x, z: loss_function(layer(x, z), shifts, 0.15), maps)


@pytest.mark.parametrize("loss", LOSSES)
def test_loss_is_minimal_at_true_shift(loss):
    exemplar = torch.tensor(generate_maps(1, 8, 16, 16), dtype=torch.float32)
    scores = FilterLayer(16, 0.05, 1e-5)(exemplar, exemplar.roll((-1, 3), dims=(2, 3)))
    shifts = [(x, y) for x in range(-4, 5) for y in range(-4, 5)]
    assert min(shifts, key=lambda shift: LOSSES[loss]()(scores, torch.tensor([shift]) / 16, 0.05)) == (3, -1)


def test_training_and_tracking_normalise_maps_identically():
    gains = np.array([50, 0.1, 0])[:, None, None, None]
    maps = (gains * generate_maps(3, 4, 6, 6)).astype(np.float32)
    expected = normalise_root_mean_square(torch.from_numpy(maps)).numpy()
    (actual,) = normalise_and_project([maps.swapaxes(0, 1)], True, [None])
    np.testing.assert_allclose(actual.swapaxes(0, 1), expected, atol=1e-5)
    assert np.square(expected).mean(axis=(1, 2, 3)) == pytest.approx([1, 1, 0], abs=1e-4)
