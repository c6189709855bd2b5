"""Detects a target that the image border cuts off, so that the box's centre is no longer the target's."""

from dataclasses import dataclass

from ..geometry import Box


@dataclass(frozen=True, kw_only=True)
class TruncationConfig:
    """Fractions are of the box's length along one axis."""

    max_outside_fraction: float = 0.2
    max_length_change_px: float = 3.0
    max_length_change_fraction: float = 0.03
    """The larger of these two applies. The centre moves by half of the change."""
    contact_fraction: float = 0.03
    """A box this close to the border touches it."""


class TruncationCheck:
    """A box at the border either extends beyond it, or shrinks to the visible part of the target."""

    def __init__(self, config: TruncationConfig, box: Box, image_size: tuple[int, int]) -> None:
        self._config = config
        self._image_size = image_size
        # Per axis, the length when the box last was clear of the border. A first box that touches the
        # border has none: its visible part is then what the user means.
        self._reference_lengths: list[float | None] = [None, None]
        self.is_truncated(box)

    def is_truncated(self, box: Box) -> bool:
        config = self._config
        truncated = False
        for axis, image_length in enumerate(self._image_size):
            start, length = box[axis], box[axis + 2]
            clearance = min(start, image_length - start - length)
            if clearance > config.contact_fraction * length:
                self._reference_lengths[axis] = length
            elif reference_length := self._reference_lengths[axis]:
                max_change = max(
                    config.max_length_change_px, config.max_length_change_fraction * reference_length
                )
                truncated |= abs(length - reference_length) > max_change
                truncated |= -clearance > config.max_outside_fraction * length
        return truncated
