"""What the scene knows of one target."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from ..geometry import Box
from ..results import Result
from .foreground import Blob
from .motion import MotionModel
from .pixels import move_box
from .silhouette import Pose, Silhouette


class Sighting(NamedTuple):
    """A target in the foreground of one frame."""

    blob: Blob
    pose: Pose | None = None
    """None if the blob is the target alone."""
    covered_fraction: float = 0.0
    """Of the target, by the other targets in the blob."""
    companions: tuple[SceneTarget, ...] = ()
    """Those other targets."""
    has_rivals: bool = False
    """Whether the search found other blobs too."""


@dataclass(eq=False)
class SceneTarget:
    first_box: Box
    result: Result
    """The last one that was reported."""
    time: float | None
    """Of that result, in seconds, if it is known."""
    motion: MotionModel
    """Of the silhouette's centroid or, without one, of the box's centre."""
    gives_masks: bool
    gives_heading: bool
    silhouette: Silhouette | None = None
    follows_blob: bool = False
    """Whether the blob gave the last result."""
    reliability: float = 0.0
    """From 0 to 1: the recent fraction of searches that found the silhouette, alone or with targets."""
    purity: float = 0.0
    """From 0 to 1: the recent fraction of those in which the background explained its surroundings."""
    heading_offset: float = 0.0
    """The reported heading minus the silhouette's angle, in degrees."""
    tracker_turn: int = 0
    """The reported heading minus the tracker's: a multiple of 360."""
    missing_s: float = 0.0
    """The time since the last measurement."""
    doubt_s: float = 0.0
    """The time for which the identity remains in doubt."""
    update_count: int = 0
    occluded_fraction: float = 0.0
    """Of its predicted box, by the boxes of nearer targets."""
    was_predicted: bool = False
    """Whether the last result came from `motion`, so that the tracker is elsewhere."""
    is_independent: bool = False
    """Whether the scene leaves it alone, since it has been updated while it had `copies`."""
    copies: set[SceneTarget] = field(default_factory=set)
    relatives: set[SceneTarget] = field(default_factory=set)
    """The targets that started inside it or around it, such as a face and its body."""

    def unlink(self) -> None:
        """Remove the target from the `relatives` and `copies` of others, and them from its own."""
        for other in self.relatives | self.copies:
            other.relatives.discard(self)
            other.copies.discard(self)
        self.relatives.clear()
        self.copies.clear()

    @property
    def is_occluded(self) -> bool:
        return self.occluded_fraction > 0

    @property
    def size(self) -> float:
        return math.sqrt(self.result.box.w * self.result.box.h)

    @property
    def length(self) -> float:
        return max(self.result.box.w, self.result.box.h)

    @property
    def box_offset(self) -> complex:
        """From the position of `motion` to the centre of the box."""
        return self.silhouette.box_offset if self.silhouette else 0j

    @property
    def predicted_box(self) -> Box:
        return move_box(self.result.box, self.motion.position + self.box_offset)
