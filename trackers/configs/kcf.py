"""KCF: Henriques, Caseiro, Martins and Batista, PAMI 2015."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from ..appearance.correlation_filter import CorrelationFilter
from ..context import InitContext
from ..parameters import ParameterSpec
from ..solvers.kernel import (
    KernelSolver,
    create_gaussian_kernel,
    create_polynomial_kernel,
    evaluate_linear_kernel,
)
from .base import (
    BoxTrackerConfig,
    Features,
    LabelWidth,
    LearningRate,
    LostBelow,
    Padding,
    Regularisation,
    Scale,
    create_hand_crafted_features,
)

GRID_SIZE = 32
CELL_SIZE = 4


@dataclass(frozen=True, kw_only=True)
class Kcf(BoxTrackerConfig):
    learning_rate: LearningRate = 0.02
    padding: Padding = 2.5
    label_width: LabelWidth = 0.1
    scale: Scale = "none"
    lost_below: LostBelow = 0.42
    features: Features = "hog"
    regularisation: Regularisation = 1e-4
    kernel: Annotated[
        str, ParameterSpec("The kernel function.", choices=("gaussian", "polynomial", "linear"))
    ] = "gaussian"
    kernel_width: Annotated[float, ParameterSpec("σ of the Gaussian kernel.", 0.05, 5.0)] = 0.5
    kernel_degree: Annotated[int, ParameterSpec("The degree of the polynomial kernel.", 1, 15)] = 9

    max_aspect_ratio: ClassVar[float] = 1.0

    def create_filter(self, context: InitContext) -> CorrelationFilter:
        kernel = {
            "gaussian": create_gaussian_kernel(self.kernel_width),
            "polynomial": create_polynomial_kernel(self.kernel_degree),
            "linear": evaluate_linear_kernel,
        }[self.kernel]
        return CorrelationFilter(
            "hand-crafted",
            context,
            create_hand_crafted_features(self.features, context, GRID_SIZE, CELL_SIZE),
            lambda layout: KernelSolver(
                layout, self.label_periods, self.learning_rate, self.regularisation / GRID_SIZE**2, kernel
            ),
        )
