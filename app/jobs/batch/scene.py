"""The settings of a job that do not affect tracking, and their cells in a job list."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Self

from ...analysis.calibration import Point
from ...analysis.plane import Plane
from ...analysis.zones import Zone, check_zones
from ...formats.job_list import ZONE_PREFIX
from ...formats.typed_values import (
    create_plane,
    parse_corners,
    parse_origin,
    parse_plane_size,
    parse_positive,
    parse_zone,
)
from ..job import Job

PIXEL_DECIMALS = 2


@dataclass(frozen=True)
class Scene:
    """The zones and the calibration. The fields are those of `Job`, with its defaults."""

    zones: tuple[Zone, ...] = ()
    units_per_pixel: float | None = None
    plane: Plane | None = None
    unit: str = Job.unit
    origin: Point | None = None

    def __post_init__(self) -> None:
        check_zones(self.zones)

    @classmethod
    def from_job(cls, job: Job) -> Self:
        return cls(**{field.name: getattr(job, field.name) for field in fields(cls)})

    @property
    def is_calibrated(self) -> bool:
        return bool(self.units_per_pixel or self.plane)

    def apply_to(self, job: Job) -> Job:
        return replace(job, **vars(self))


@dataclass(frozen=True)
class ProjectOptions(Scene):
    """All the fields of `Job` that can be changed in a finished project."""

    names: tuple[str, ...] = ()
    capture_fps: float | None = None
    smoothing: float | None = None
    immobility_threshold: float | None = None


def parse_scene(
    cells: Mapping[str, str],
    defaults: Scene,
    corners: Sequence[float] | None = None,
    plane_size: Sequence[float] | None = None,
) -> Scene:
    """The cells' calibration replaces that of `defaults`, and their zones those with the same names.

    `corners` and `plane_size` are the defaults of the plane, of which the cells may give either part.
    """
    corners = parse_corners(cells["plane"]) if "plane" in cells else corners
    plane_size = parse_plane_size(cells["plane_size"]) if "plane_size" in cells else plane_size
    units_per_pixel = defaults.units_per_pixel
    if "units_per_pixel" in cells:
        if "plane" in cells or "plane_size" in cells:
            raise ValueError("plane and units_per_pixel are two calibrations: give only one")
        units_per_pixel = parse_positive(cells["units_per_pixel"])
        corners = plane_size = None
    plane = create_plane(corners, plane_size)
    zones = {zone.name: zone for zone in defaults.zones}
    for column, text in cells.items():
        if column.startswith(ZONE_PREFIX):
            zone = parse_zone(column.removeprefix(ZONE_PREFIX), text)
            zones[zone.name] = zone
    origin = defaults.origin
    if "origin" in cells:
        x, y = parse_origin(cells["origin"])
        origin = x, y
    scene = Scene(
        tuple(zones.values()),
        None if plane else units_per_pixel,
        plane,
        cells.get("unit", defaults.unit),
        origin,
    )
    for column in ("unit", "origin"):
        if column in cells and not scene.is_calibrated:
            raise ValueError(
                f"{column} {cells[column]!r} has no effect without a calibration: "
                "add units_per_pixel or plane"
            )
    return scene


def format_scene(scene: Scene) -> dict[str, str]:
    """Return the cells that `parse_scene` reads."""
    cells = {}
    if scene.plane:
        cells["plane"] = format_pixels(chain(*scene.plane.corners))
        cells["plane_size"] = "{:.10g} {:.10g}".format(*scene.plane.size)
    elif scene.units_per_pixel:
        cells["units_per_pixel"] = f"{scene.units_per_pixel:.10g}"
    if scene.is_calibrated:
        cells["unit"] = scene.unit
        if scene.origin:
            cells["origin"] = format_pixels(scene.origin)
    for zone in scene.zones:
        radii = [zone.radius] if zone.radius else []
        cells[ZONE_PREFIX + zone.name] = format_pixels(chain(*zone.points, radii))
    return cells


def format_pixels(numbers: Iterable[float]) -> str:
    """Separated by spaces, which a spreadsheet in any locale leaves as text."""
    return " ".join(f"{round(number, PIXEL_DECIMALS) + 0.0:.10g}" for number in numbers)
