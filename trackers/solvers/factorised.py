"""ECO's factorised convolution S = Xᵀ P F: the projection P learned with the filter by Gauss-Newton."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..numeric.conjugate_gradient import ConjugateGradient
from ..numeric.layout import SpectrumLayout
from ..sample_memory.decaying import DecayingSampleMemory
from .regularised import SrdcfSolver


@dataclass(frozen=True, kw_only=True)
class Factorisation:
    """The defaults are ECO-HC's."""

    steps: int = 10
    iterations: int = 15
    """Of conjugate gradient in each step. Too many would shrink P to zero in the first, where F is zero."""
    regularisation: float = 1e-7
    preconditioner: float = 40.0

    def learn_projections(
        self,
        solver: SrdcfSolver,
        full_layout: SpectrumLayout,
        samples: np.ndarray,
        projections: Sequence[np.ndarray],
    ) -> None:
        """Optimise the solver's filter and the projections in place, on unprojected first-frame samples."""
        problem = JointProblem(solver, full_layout, samples, self.regularisation)
        unknowns = np.concatenate([solver.filters, *(matrix.ravel() for matrix in projections)])
        label_energy = 2 * float(np.square(solver.label).sum()) / full_layout.channels
        diagonal = np.full_like(unknowns, self.preconditioner * (label_energy + self.regularisation) / 2)
        energies = [
            solver.layout.compute_energies(project_sample(full_layout, sample, projections))
            for sample in samples
        ]
        diagonal[: solver.layout.size] = solver.build_preconditioner(np.mean(energies, axis=0))
        for _ in range(self.steps):
            residual = -problem.linearise(unknowns)
            ConjugateGradient().solve(
                problem.apply_gauss_newton_matrix, unknowns, residual, diagonal, self.iterations
            )
        solver.filters, learned = problem.split_unknowns(unknowns)
        for matrix, learned_matrix in zip(projections, learned, strict=True):
            matrix[:] = learned_matrix


def project_sample(
    full_layout: SpectrumLayout, sample: np.ndarray, projections: Sequence[np.ndarray]
) -> np.ndarray:
    """Pᵀ X, block by block."""
    blocks = zip(projections, _split_into_matrices(full_layout, sample), strict=True)
    return np.concatenate([(matrix.T @ block).ravel() for matrix, block in blocks])


def _split_into_matrices(layout: SpectrumLayout, vector: np.ndarray) -> list[np.ndarray]:
    return [block.reshape(len(block), -1) for block in layout.split_blocks(vector)]


class JointProblem:
    """The loss in F and P, whose unknowns are one vector: the filter, then each block's matrix.

    Around (F₀, P₀), the full filter P F changes by P₀ ΔF + ΔP F₀, so the data term is the ordinary one
    on unprojected samples, and the chain rule takes its gradient R back to Pᵀ R and R Fᴴ.
    """

    def __init__(
        self, solver: SrdcfSolver, full_layout: SpectrumLayout, samples: np.ndarray, regularisation: float
    ) -> None:
        self._solver = solver
        self._full_layout = full_layout
        self._regularisation = regularisation
        self._memory = DecayingSampleMemory(full_layout, 0.0, len(samples))
        for sample in samples:
            self._memory.add_sample(sample, 0)
        blocks = zip(full_layout.blocks, solver.layout.blocks, strict=True)
        self._shapes = [
            (full_block.channels, projected_block.channels) for full_block, projected_block in blocks
        ]
        self._starts = np.cumsum([solver.layout.size, *(a * b for a, b in self._shapes)]).tolist()
        self._linearisation_point: list[tuple[np.ndarray, np.ndarray]] = []

    def split_unknowns(self, unknowns: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        spans = zip(self._shapes, self._starts, self._starts[1:], strict=False)
        return unknowns[: self._starts[0]], [
            unknowns[start:end].reshape(shape) for shape, start, end in spans
        ]

    def _get_factors(self, unknowns: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        filters, projections = self.split_unknowns(unknowns)
        return list(zip(projections, _split_into_matrices(self._solver.layout, filters), strict=True))

    def linearise(self, unknowns: np.ndarray) -> np.ndarray:
        """Set the point of the Gauss-Newton matrix, and return the gradient there."""
        self._linearisation_point = self._get_factors(unknowns.copy())
        return self._backpropagate(
            [p @ f for p, f in self._linearisation_point], unknowns, self._solver.label
        )

    def apply_gauss_newton_matrix(self, delta: np.ndarray) -> np.ndarray:
        pairs = zip(self._linearisation_point, self._get_factors(delta), strict=True)
        return self._backpropagate([p @ df + dp @ f for (p, f), (dp, df) in pairs], delta, None)

    def _backpropagate(
        self, blocks: list[np.ndarray], unknowns: np.ndarray, label: np.ndarray | None
    ) -> np.ndarray:
        gradient = self._memory.compute_gradient(np.concatenate(blocks, axis=None), label)
        # Halving the zero frequency halves every sum over the whole plane, so P's penalty is halved too.
        out = self._regularisation / 2 * unknowns
        filters = self.split_unknowns(out)[0]
        filters[:] = 0
        self._solver.regulariser.add_product(self.split_unknowns(unknowns)[0], filters)
        self._solver.layout.halve_dc_terms(filters)
        errors = _split_into_matrices(self._full_layout, self._full_layout.halve_dc_terms(gradient))
        for (p, f), (out_p, out_f), error in zip(
            self._linearisation_point, self._get_factors(out), errors, strict=True
        ):
            out_f += p.T @ error
            out_p += error @ f.T
        return out
