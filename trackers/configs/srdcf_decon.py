"""SRDCFdecon: Danelljan, Häger, Khan and Felsberg, CVPR 2016. SRDCF that also learns its sample weights."""

from dataclasses import dataclass
from typing import Annotated

from ..numeric.layout import SpectrumLayout
from ..parameters import ParameterSpec
from ..sample_memory.base import SampleMemory
from ..sample_memory.decontaminated import DecontaminatedSampleMemory
from .base import Interval, LearningRate, Samples
from .srdcf import Srdcf

RECENT_SAMPLE_COUNT = 50


@dataclass(frozen=True, kw_only=True)
class SrdcfDecon(Srdcf):
    learning_rate: LearningRate = 0.035
    interval: Interval = 4
    samples: Samples = 150
    flexibility: Annotated[
        float, ParameterSpec("μ: how far weights may depart from their priors.", 0.01, 100.0)
    ] = 5.0

    def create_memory(self, layout: SpectrumLayout) -> SampleMemory:
        return DecontaminatedSampleMemory(
            layout, self.learning_rate, self.samples, self.flexibility, RECENT_SAMPLE_COUNT
        )
