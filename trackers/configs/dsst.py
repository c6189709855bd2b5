"""DSST: Danelljan, Häger, Khan and Felsberg, BMVC 2014. The standard DCF with a scale filter."""

from dataclasses import dataclass
from typing import ClassVar

from ..box_estimation.scale_filter import ScaleSpace
from .base import Features, LabelWidth, Padding, Scale
from .dcf import Dcf


@dataclass(frozen=True, kw_only=True)
class Dsst(Dcf):
    padding: Padding = 2.0
    label_width: LabelWidth = 1 / 16
    scale: Scale = "filter"
    features: Features = "hog+grey"

    cell_size: ClassVar[int] = 2
    scale_space: ClassVar[ScaleSpace] = ScaleSpace(count=33, label_width=33**-0.5 / 4)
