"""Principal components of feature channels."""

import numpy as np


def compute_principal_components(maps: np.ndarray, count: int, centred: bool = True) -> np.ndarray:
    """(channels, count) orthonormal directions that keep the most variance of (channels, ...) maps."""
    values = maps.reshape(len(maps), -1).astype(np.float64)
    if centred:
        values -= values.mean(axis=1, keepdims=True)
    directions = np.linalg.eigh(values @ values.T).eigenvectors
    return np.ascontiguousarray(directions[:, ::-1][:, :count], np.float32)


def render_principal_components(maps: np.ndarray) -> np.ndarray:
    """(size, size, 3) uint8: the three leading components of (channels, size, size) maps as colours."""
    components = compute_principal_components(maps, 3)
    # An eigenvector's sign is arbitrary; fixing it keeps the colours from flickering between frames.
    components *= np.sign(components[np.abs(components).argmax(axis=0), range(components.shape[1])])
    image = np.tensordot(maps, components[:, np.arange(3) % components.shape[1]], (0, 0))
    image -= image.mean(axis=(0, 1))
    return (128 + 56 * image / (image.std(axis=(0, 1)) + 1e-9)).clip(0, 255).astype(np.uint8)
