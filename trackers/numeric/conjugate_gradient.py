"""The preconditioned conjugate-gradient method."""

from collections.abc import Callable

import numpy as np

from .vectors import combine_in_place, dot


class ConjugateGradient:
    """Solves A x = b for a symmetric positive definite A, and can resume on a slightly changed system.

    With `momentum` above zero, that fraction of the last search direction is kept for the next `solve`,
    and the Polak-Ribière formula, which tolerates the change, replaces that of Fletcher and Reeves.
    """

    def __init__(self, momentum: float = 0.0) -> None:
        self._momentum = momentum
        self._previous: tuple[np.ndarray, np.ndarray, float] | None = None

    def solve(
        self,
        operator: Callable[[np.ndarray], np.ndarray],
        x: np.ndarray,
        residual: np.ndarray,
        diagonal: np.ndarray,
        iterations: int,
    ) -> None:
        """Improve `x` in place, given its residual b - A x and an estimate of A's diagonal."""
        previous = self._previous
        for _ in range(iterations):
            direction = residual / diagonal
            rho = dot(residual, direction)
            if not rho > 1e-30:
                break
            if previous is not None:
                old_direction, old_residual, old_rho = previous
                overlap = dot(old_residual, direction) if self._momentum else 0.0
                combine_in_place(direction, 1.0, old_direction, max(0.0, (rho - overlap) / old_rho))
            product = operator(direction)
            curvature = dot(direction, product)
            if not curvature > 1e-30:
                break
            # A kept direction is not orthogonal to the new residual, so rho would give the wrong step.
            step = dot(residual, direction) / curvature
            previous = direction, residual, rho
            combine_in_place(x, 1.0, direction, step)
            combine_in_place(product, -step, residual, 1.0)
            residual = product
        self._previous = (
            (previous[0], previous[1], previous[2] / self._momentum) if previous and self._momentum else None
        )
