"""Losses that compare scores with a peak at the true shift."""

import torch

# Cells within this many label widths of the target count as the target.
POSITIVE_RADIUS = 1.5


def compute_squared_distances(shifts: torch.Tensor, size: int) -> torch.Tensor:
    """Return (pairs, size, size) from each cell to the (pairs, 2) shifts x, y, in periods, with wrapping."""
    cells = torch.arange(size, device=shifts.device) / size
    x_squares, y_squares = ((cells - shifts.T[..., None] + 0.5) % 1 - 0.5).square()
    return x_squares[:, None, :] + y_squares[:, :, None]


class SquaredLoss(torch.nn.Module):
    """The squared error against the Gaussian label, scaled so that scores of zero give 1."""

    def forward(self, scores: torch.Tensor, shifts: torch.Tensor, label_width: float) -> torch.Tensor:
        labels = torch.exp(-compute_squared_distances(shifts, scores.shape[-1]) / (2 * label_width**2))
        return (scores - labels).square().sum() / labels.square().sum()


class LogisticLoss(torch.nn.Module):
    """CFNet's loss: scores, under a learned gain and bias, classify cells. The classes are balanced."""

    def __init__(self) -> None:
        super().__init__()
        self.gain = torch.nn.Parameter(torch.tensor(16.0))
        self.bias = torch.nn.Parameter(torch.tensor(-3.0))

    def forward(self, scores: torch.Tensor, shifts: torch.Tensor, label_width: float) -> torch.Tensor:
        is_positive = (
            compute_squared_distances(shifts, scores.shape[-1]) <= (POSITIVE_RADIUS * label_width) ** 2
        )
        logits = self.gain * scores + self.bias
        errors = torch.nn.functional.softplus(torch.where(is_positive, -logits, logits))
        return (errors[is_positive].mean() + errors[~is_positive].mean()) / 2


LOSSES: dict[str, type[torch.nn.Module]] = {"l2": SquaredLoss, "logistic": LogisticLoss}
