"""Changes to measures, zones and camera motion. Each is one undo step; an invalid one raises ValueError."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..analysis.measures import Measure, MeasureKind
from ..analysis.zones import Zone, check_zones
from .camera import CAMERA_COLUMN, CameraMotion
from .history import History
from .target import Target


def add_measure(history: History, kind: MeasureKind, targets: Iterable[Target]) -> Measure:
    measure = Measure(kind, tuple(target.id for target in targets))
    measures = history.document.settings.measures
    if measure in measures:
        raise ValueError(f"this {kind} is already measured")
    if not all(map(history.document.get_target, measure.targets)):
        raise ValueError(f"a target of this {kind} has been deleted")
    _replace_settings(history, f"Add {kind.title()}", measures=(*measures, measure))
    return measure


def remove_measure(history: History, measure: Measure) -> None:
    measures = tuple(other for other in history.document.settings.measures if other != measure)
    _replace_settings(history, f"Delete {measure.kind.title()}", measures=measures)


def add_zone(history: History, zone: Zone) -> None:
    set_zones(history, (*history.document.settings.zones, zone), "Add Zone")


def replace_zone(history: History, name: str, zone: Zone) -> None:
    """Move, reshape or rename the zone called `name`."""
    zones = [zone if other.name == name else other for other in history.document.settings.zones]
    set_zones(history, zones, "Edit Zone" if zone.name == name else "Rename Zone")


def remove_zone(history: History, name: str) -> None:
    zones = [zone for zone in history.document.settings.zones if zone.name != name]
    set_zones(history, zones, f"Delete {name}")


def set_zones(history: History, zones: Sequence[Zone], label: str = "Set Zones") -> None:
    check_zones(zones)
    _replace_settings(history, label, zones=tuple(zones))


def set_camera_motion(history: History, camera_motion: CameraMotion | None) -> None:
    """None turns compensation off. Stored coordinates stay the same: they refer to the first frame."""
    columns = dict(history.document.settings.frame_columns)
    if camera_motion:
        columns[CAMERA_COLUMN] = camera_motion.column
    else:
        columns.pop(CAMERA_COLUMN, None)
    label = "Compensate Camera Motion" if camera_motion else "Remove Camera Motion"
    _replace_settings(history, label, frame_columns=columns)


def _replace_settings(history: History, label: str, **fields: Any) -> None:
    settings = replace(history.document.settings, **fields)
    if settings != history.document.settings:
        history.begin(label)
        history.set_settings(settings)
