"""Multi-scale detection: the translation filter is applied at several scales, and the best is kept."""

import numpy as np


def compute_pyramid_factors(count: int, step: float) -> tuple[float, ...]:
    """Return ascending scale factors centred on 1. An even count is rounded up."""
    return tuple((step ** np.arange(-(count // 2), count // 2 + 1)).tolist())
