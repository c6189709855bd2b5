"""The options of a video export."""

import re
from dataclasses import dataclass
from enum import StrEnum


class Effect(StrEnum):
    OVERLAY = "overlay"
    BLUR = "blur"
    PIXELATE = "pixelate"
    CUTOUT = "cutout"
    FOLLOW = "follow"
    STABILISE = "stabilise"


LIMITS = {
    "trail_frames": (0, 1_000_000),
    "strength": (0.25, 4.0),
    "margin": (0.0, 2.0),
    "max_gap_s": (0.0, 60.0),
    "aspect_ratio": (0.1, 10.0),
    "zoom": (1.0, 10.0),
    "smoothing_s": (0.0, 10.0),
}
"""The minimum and the maximum of each numeric option."""

_HIDING = Effect.BLUR, Effect.PIXELATE
EFFECTS_BY_OPTION = {
    "trail_frames": (Effect.OVERLAY,),
    "uses_masks": (*_HIDING, Effect.CUTOUT),
    "strength": _HIDING,
    "margin": _HIDING,
    "max_gap_s": (*_HIDING, Effect.CUTOUT),
    "aspect_ratio": (Effect.FOLLOW,),
    "zoom": (Effect.FOLLOW, Effect.STABILISE),
    "smoothing_s": (Effect.FOLLOW,),
    "background": (Effect.CUTOUT, Effect.STABILISE),
}


@dataclass(frozen=True, kw_only=True)
class VideoOptions:
    effect: Effect = Effect.OVERLAY
    frames: range | None = None
    """Consecutive frames, which are clipped to the clip's. None for the whole clip."""
    target_indices: tuple[int, ...] | None = None
    """None for all targets."""
    trail_frames: int = 90
    """The length of an overlay's trails."""
    uses_masks: bool = True
    """Whether blur, pixelate and cutout use a row's mask, if it has one, instead of its box."""
    strength: float = 1.0
    """A factor on the blur's radius or the block size, which are proportional to the target's size."""
    margin: float = 0.15
    """The hidden border on each side of a tracked target, as a fraction of its size."""
    max_gap_s: float = 1.0
    """The longest loss that is bridged."""
    aspect_ratio: float = 9 / 16
    """The width of follow's crop over its height."""
    zoom: float | None = None
    """The magnification of follow and stabilise. None is automatic."""
    smoothing_s: float = 0.5
    """The standard deviation of the Gaussian that smooths the motion of follow's crop."""
    background: str = "#000000"
    """The colour around a cutout, and of the borders that stabilise exposes."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "effect", Effect(self.effect))
        for name, (minimum, maximum) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not minimum <= value <= maximum:
                raise ValueError(f"{name} must be from {minimum:g} to {maximum:g}, got {value:g}")
        if not re.fullmatch("#[0-9a-fA-F]{6}", self.background):
            raise ValueError(f"background must be a colour as #rrggbb, got {self.background!r}")
        if self.frames is not None and (self.frames.step != 1 or self.frames.start < 0):
            raise ValueError(f"frames must be consecutive, and start at 0 or above, got {self.frames}")


DEFAULT_VIDEO_OPTIONS = VideoOptions()
