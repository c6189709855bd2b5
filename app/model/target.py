"""A target, the tracker chosen for it, and the runs of that tracker."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from ...trackers import DEFAULT_TRACKER, Box, Tracker, create, describe, get_algorithm_version, names
from ...trackers.parameters import Value
from ...trackers.registry import gives_masks_by_default
from .track import Track

COLOURS = (
    *("#22c573", "#2fa8f5", "#b07cff", "#f763c0", "#19c3c3"),
    *("#a3c425", "#7585ff", "#c9906b", "#7fb3a3", "#d99be0"),
)
"""Without amber and red, which indicate uncertain and lost."""
UNKNOWN_ALGORITHM_VERSION = 0
MASKS_PARAMETER = "masks"

Extensions = Mapping[str, Any]
"""The keys of a project file that this release does not interpret, with their JSON values."""


class Keyframe(NamedTuple):
    frame: int
    box: Box


@dataclass(frozen=True)
class TrackerChoice:
    name: str = DEFAULT_TRACKER
    parameters: tuple[tuple[str, Value], ...] = ()
    """The parameters that differ from the defaults, sorted by name."""

    @classmethod
    def from_full_parameters(cls, name: str, parameters: Mapping[str, Value]) -> TrackerChoice:
        """Return the choice that has `parameters` whatever the current defaults are. Imports the tracker.

        A parameter that the tracker no longer has is omitted, so that the rest can still be replayed.
        """
        defaults = _get_default_parameters(name)
        changed = {key: value for key, value in parameters.items() if defaults.get(key, value) != value}
        return cls(name, tuple(sorted(changed.items())))

    @property
    def has_masks(self) -> bool:
        return bool(dict(self.parameters).get(MASKS_PARAMETER, gives_masks_by_default(self.name)))

    @property
    def supports_masks(self) -> bool:
        """Imports the tracker."""
        return MASKS_PARAMETER in _get_default_parameters(self.name)

    def create(self) -> Tracker:
        return create(self.name, **dict(self.parameters))


@dataclass(frozen=True)
class RunProvenance:
    algorithm_version: int
    parameters: Mapping[str, Value]
    """All that the tracker had at the time, including defaults."""


@dataclass(frozen=True)
class Run:
    """The inputs of one tracker instance. Trackers are deterministic, so these suffice to replay it."""

    tracker: TrackerChoice
    anchor: int
    """The frame on which the tracker was initialised with `box`."""
    box: Box
    first: int
    """The frame of its first update."""
    step: int
    """The frames from one update to the next; negative for a backward run."""
    references: tuple[Keyframe, ...] = ()
    """The other keyframes that the tracker learned after `box`, the nearest first."""
    mask: bytes | None = None
    """The mask that the user selected on `anchor`, in the form of `encode_mask`."""
    provenance: RunProvenance | None = field(default=None, compare=False)
    """Set only if the run was loaded from a project. Runs that replay identically compare equal."""
    extensions: Extensions = field(default_factory=dict, compare=False)

    def get_provenance(self) -> RunProvenance:
        """Return the stored provenance, or for a new run this release's, which imports the tracker."""
        if self.provenance:
            return self.provenance
        name = self.tracker.name
        version = get_algorithm_version(name) if name in names() else UNKNOWN_ALGORITHM_VERSION
        return RunProvenance(version, {**_get_default_parameters(name), **dict(self.tracker.parameters)})

    def count_updates_until(self, frame: int) -> int:
        """Return the number of updates up to and including `frame`."""
        return 0 if frame == self.anchor else (frame - self.first) // self.step + 1

    def get_update_frame(self, update: int) -> int:
        return self.first + (update - 1) * self.step if update else self.anchor


@dataclass(frozen=True)
class Target:
    id: int
    name: str
    colour: str
    """As #rrggbb."""
    tracker: TrackerChoice = field(default_factory=TrackerChoice)
    tracker_sequence_number: int = 0
    """The sequence number of the last change of `tracker`. Rows of earlier runs are outdated."""
    first: int = 0
    last: int | None = None
    """The target is tracked from frame `first` to `last`, inclusive. None is the end of the clip."""
    point: tuple[float, float] = (0.5, 0.5)
    """The point that is measured, as fractions of the box's width and height."""
    point_frame: int | None = None
    """The frame on which `point` was set, from which it turns with the heading. With None it never turns."""
    track: Track = field(default_factory=Track)
    """Shared by every version of this target."""
    label: str = ""
    """The object class, which several targets may share."""
    extensions: Extensions = field(default_factory=dict, hash=False)


@cache
def _get_default_parameters(name: str) -> Mapping[str, Value]:
    """Empty for a tracker that this release does not have."""
    return {parameter.name: parameter.default for parameter in describe(name)} if name in names() else {}
