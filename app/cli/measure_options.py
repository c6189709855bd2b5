"""The options of `track` and `batch` for planes, camera motion, angles, distances and zones."""

import csv
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial

from ..analysis.measures import Measure, MeasureKind
from ..analysis.zones import Zone, check_zones
from ..formats.exports import PROJECT_FORMAT
from ..formats.typed_values import parse_corners, parse_plane_size, parse_positive, parse_zone
from ..jobs.job import Job
from ..media import parse_path
from .argument_types import create_argument_type


def add_measure_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("measurements").add_argument
    add(
        "--plane",
        type=create_argument_type(parse_corners),
        metavar="X1,Y1,...,X4,Y4",
        help="calibrate by a rectangle's corners in pixels, from the origin along x first",
    )
    add(
        "--plane-size",
        type=create_argument_type(parse_plane_size),
        metavar="W,H",
        help="that rectangle's real size",
    )
    add("--camera-motion", action="store_true", help="measure in the first frame's coordinates")
    add(
        "--angle",
        action="append",
        default=[],
        type=create_argument_type(partial(parse_target_names, kind=MeasureKind.ANGLE)),
        metavar="A,B[,C]",
        help="the angle at target B between A and C, or between A and the vertical; may be repeated",
    )
    add(
        "--distance",
        action="append",
        default=[],
        type=create_argument_type(partial(parse_target_names, kind=MeasureKind.DISTANCE)),
        metavar="A,B",
        help="the distance between two targets; may be repeated",
    )
    add(
        "--zone",
        action="append",
        default=[],
        type=create_argument_type(_parse_named_zone),
        metavar="NAME=X1,Y1,...",
        help="in pixels: a circle X,Y,RADIUS, a rectangle's opposite corners, or a polygon; may be repeated",
    )
    add("--summary", type=parse_path, metavar="FILE", help="write a CSV with one row of totals per target")
    add(
        "--immobility-threshold",
        type=create_argument_type(parse_positive),
        metavar="SPEED",
        help="for the summary, in units per second (default: a quarter of the target's length per second)",
    )


def apply_measure_options(job: Job, arguments: Namespace) -> Job:
    """The plane is left to the caller, since a job list may give its corners or its size."""
    if arguments.plane and arguments.units_per_pixel:
        raise ValueError("--plane and --units-per-pixel are two calibrations: give only one")
    if arguments.immobility_threshold and not arguments.summary and job.format != PROJECT_FORMAT:
        raise ValueError("--immobility-threshold has no effect without --summary")
    check_zones(arguments.zone)
    return replace(
        job,
        camera_motion=arguments.camera_motion,
        angles=tuple(arguments.angle),
        distances=tuple(arguments.distance),
        zones=tuple(arguments.zone),
        immobility_threshold=arguments.immobility_threshold,
    )


def parse_target_names(text: str, kind: MeasureKind) -> tuple[str, ...]:
    """A name that contains a comma is in double quotes."""
    cells = next(csv.reader([text.replace("\n", " ").replace("\r", " ")], skipinitialspace=True), [])
    names = tuple(cell.strip() for cell in cells)
    Measure(kind, tuple(map(names.index, names)))
    return names


def _parse_named_zone(text: str) -> Zone:
    name, separator, numbers = text.rpartition("=")
    if not separator:
        raise ValueError(f"expected NAME=X1,Y1,X2,Y2,..., not {text!r}")
    return parse_zone(name, numbers)
