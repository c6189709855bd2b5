"""fDSST: Danelljan, Häger, Khan and Felsberg, PAMI 2017. DSST on fewer channels, with more padding."""

from dataclasses import dataclass
from typing import ClassVar

from ..box_estimation.scale_filter import ScaleSpace
from .base import Features, LabelWidth, Padding, Scale
from .dcf import Dcf


@dataclass(frozen=True, kw_only=True)
class Fdsst(Dcf):
    padding: Padding = 3.0
    label_width: LabelWidth = 0.08
    scale: Scale = "filter"
    features: Features = "hog+colour+grey"

    resample: ClassVar[bool] = False
    scale_space: ClassVar[ScaleSpace] = ScaleSpace(interval=2)
    reduced_channels: ClassVar[int | None] = 17
