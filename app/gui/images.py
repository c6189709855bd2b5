"""Conversion of arrays to displayable images. Colour images are BGR, as OpenCV's are."""

import cv2
import numpy as np
from PySide6.QtGui import QImage

from ..figures.colour_scales import ColourScale, quantise_fractions

_OVERLAY_SCALE = ColourScale("inferno", -0.25, 1.0)


def to_qimage(image: np.ndarray) -> QImage:
    """A grey, BGR or BGRA image in a format that Qt draws quickly. The QImage keeps its pixels alive."""
    has_alpha = image.ndim == 3 and image.shape[2] == 4
    if not has_alpha:
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGRA if image.ndim == 2 else cv2.COLOR_BGR2BGRA)
    image_format = QImage.Format.Format_ARGB32 if has_alpha else QImage.Format.Format_RGB32
    return QImage(image.data, image.shape[1], image.shape[0], image.strides[0], image_format)


def render_translucent_heat_map(values: np.ndarray) -> np.ndarray:
    """Return (H, W, 4) BGRA that is transparent where `values` do not exceed their mean."""
    excess = values - max(float(values.mean()), 0)
    opacity = quantise_fractions(np.minimum(1.6 * excess - 0.04, 0.62))
    return np.dstack([_OVERLAY_SCALE.render(values), opacity])
