"""A Kalman filter with constant velocity, whose process noise adapts to the target."""

import cmath
import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class MotionConfig:
    """Lengths are in target sizes."""

    initial_speed: float = 30.0
    """Per second: the standard deviation of a new target's velocity."""
    initial_noise: float = 1.0
    """Per second: the standard deviation of the velocity's change over one second."""
    adaptation_rate: float = 0.15
    """Per measurement, of the process noise."""
    manoeuvre_sigmas: float = 3.0
    """A measurement this many standard deviations from the prediction is a sudden change of velocity."""


class MotionModel:
    """Positions are complex numbers x + iy in pixels, and times are seconds. The axes share a variance."""

    def __init__(self, config: MotionConfig, position: complex, size: float) -> None:
        self._config = config
        self.position = position
        self.velocity = 0j
        self.step = 0j
        """The target's own displacement in the last prediction."""
        self.is_steady = False
        """Whether the last prediction was nearer to its measurement than to the position before."""
        self._interval_s = 0.0
        self._position_variance = self._covariance = 0.0
        self._velocity_variance = (config.initial_speed * size) ** 2
        self._noise_density = (config.initial_noise * size) ** 2

    @property
    def sigma(self) -> float:
        """The standard deviation of each coordinate of `position`."""
        return math.sqrt(self._position_variance)

    def predict(self, interval_s: float, camera_shift: complex, turn: float) -> None:
        """The velocity turns with the target's heading, by `turn` radians."""
        self.velocity *= cmath.rect(1, turn)
        self._interval_s = interval_s
        self.step = self.velocity * interval_s
        self.position += self.step + camera_shift
        self._position_variance += interval_s * (2 * self._covariance + interval_s * self._velocity_variance)
        self._covariance += interval_s * self._velocity_variance
        self._add_velocity_variance(self._noise_density * interval_s)

    def correct(self, position: complex, sigma: float, min_noise: float) -> None:
        """Take in a measurement with the standard deviation `sigma`. `min_noise` is in pixels per second."""
        config = self._config
        innovation = position - self.position
        self.is_steady = abs(innovation) < abs(self.step) / 2
        square_error = abs(innovation) ** 2 / 2
        max_ratio = config.manoeuvre_sigmas**2
        ratio = square_error / (self._position_variance + sigma**2)
        if ratio > max_ratio:
            self._add_velocity_variance(square_error / self._interval_s**2)
        factor = 1 + config.adaptation_rate * (min(ratio, max_ratio) - 1)
        self._noise_density = max(self._noise_density * factor, min_noise**2)

        total_variance = self._position_variance + sigma**2
        position_gain = self._position_variance / total_variance
        velocity_gain = self._covariance / total_variance
        self.position += position_gain * innovation
        self.velocity += velocity_gain * innovation
        self._velocity_variance -= velocity_gain * self._covariance
        self._covariance *= 1 - position_gain
        self._position_variance *= 1 - position_gain

    def stop(self) -> None:
        """Keep the prediction of a missing target where it is. Its uncertainty still grows."""
        self.velocity = 0j

    def _add_velocity_variance(self, variance: float) -> None:
        """Allow for a change of velocity at the start of the last interval."""
        self._velocity_variance += variance
        self._covariance += variance * self._interval_s
        self._position_variance += variance * self._interval_s**2
