"""Migration from format 1, a single JSON document, to the members of format 2."""

import codecs
from importlib.resources import files
from typing import Any, Literal, get_args

import msgspec
import numpy as np
from msgspec import Raw, Struct

from .... import resources
from ...model.target import UNKNOWN_ALGORITHM_VERSION
from . import schema
from .blocks import check_frames, encode_array
from .container import Members

StateName = Literal["tracked", "uncertain", "lost"]
SourceName = Literal["tracker", "keyframe", "interpolated", "absent"]
"""Both are in the order of their codes in format 2."""


class Source(schema.Source):
    times: Raw


class Rows(Struct):
    """Lists of equal length. Each is decoded separately, so that no call holds the GIL for long."""

    frame: Raw
    x: Raw
    y: Raw
    w: Raw
    h: Raw
    confidence: Raw
    state: Raw
    source: Raw
    stamp: Raw


class Target(Struct):
    """The fields of type Any are validated as format 2."""

    name: Any
    colour: Any
    tracker: Any
    tracker_stamp: schema.Count
    first: Any
    last: Any
    point: Any
    rows: Rows


class Run(Struct):
    stamp: schema.Count
    tracker: schema.Tracker
    anchor: Any
    box: Any
    first: Any
    step: Any


class Project(schema.Header):
    source: Source
    settings: schema.Settings
    calibration: schema.Calibration | None
    targets: list[Target]
    runs: list[Run]
    truth: Rows | None


def migrate_format_1(content: bytes) -> Members:
    project = _decode_project(content.removeprefix(codecs.BOM_UTF8))
    times = np.array(_decode_list(project.source.times, float, "times"), "<f8")
    members = dict(encode_array("times", np.arange(len(times)), times))
    target_rows = [_migrate_rows(target.rows, len(times), target.name) for target in project.targets]
    last_stamp = max(
        [
            0,
            *(int(rows["stamp"].max(initial=0)) for rows in target_rows),
            *(target.tracker_stamp for target in project.targets),
            *(run.stamp for run in project.runs),
        ]
    )
    targets = []
    for target, rows in zip(project.targets, target_rows, strict=True):
        last_stamp += 1
        targets.append({**_get_fields(target, excluded="rows"), "id": last_stamp, "label": ""})
        members.update(encode_array(f"targets/{last_stamp}/rows", rows["frame"], rows))
    if project.truth:
        rows = _migrate_rows(project.truth, len(times), "the ground truth")
        members.update(encode_array("truth/rows", rows["frame"], rows))
    manifest = msgspec.structs.asdict(project) | {
        "version": schema.VERSION,
        "last_stamp": last_stamp,
        "source": _get_fields(project.source, excluded="times"),
        "targets": targets,
        "runs": _migrate_runs(project.runs),
        "truth": project.truth is not None,
    }
    return members | {schema.MANIFEST: msgspec.json.encode(manifest)}


def _decode_project(text: bytes) -> Project:
    schema.check_header(msgspec.json.decode(text, type=schema.Header), 1)
    return msgspec.json.decode(text, type=Project)


def _migrate_runs(runs: list[Run]) -> list[dict[str, Any]]:
    """Add the parameters that format 1 omitted, from the defaults of the release that wrote it."""
    defaults = msgspec.json.decode((files(resources) / "format_1_defaults.json").read_bytes())
    migrated_runs = []
    for run in runs:
        tracker = schema.Tracker(
            run.tracker.name, defaults.get(run.tracker.name, {}) | run.tracker.parameters
        )
        changes = {"tracker": tracker, "algorithm_version": UNKNOWN_ALGORITHM_VERSION}
        migrated_runs.append(msgspec.structs.asdict(run) | changes)
    return migrated_runs


def _migrate_rows(rows: Rows, frame_count: int, description: str) -> np.ndarray:
    frames = np.array(_decode_list(rows.frame, schema.Count, f"frame of {description}"), int)
    check_frames(frames, frame_count, description)
    migrated = np.zeros(len(frames), schema.ROW)
    migrated["frame"] = frames
    value_types: dict[str, Any] = dict.fromkeys(("x", "y", "w", "h", "confidence"), float)
    value_types |= {"state": StateName, "source": SourceName, "stamp": schema.Count}
    for name, value_type in value_types.items():
        values = _decode_list(getattr(rows, name), value_type, f"{name} of {description}")
        if len(values) != len(frames):
            raise ValueError(f"{description} has {len(frames)} frames but {len(values)} values of {name}")
        is_named = name in ("state", "source")
        migrated[name] = list(map(get_args(value_type).index, values)) if is_named else values
    return migrated


def _decode_list(text: Raw, value_type: Any, description: str) -> list:
    try:
        return msgspec.json.decode(text, type=list[value_type])
    except msgspec.DecodeError as error:
        raise ValueError(f"{description}: {error}") from None


def _get_fields(struct: Struct, excluded: str) -> dict[str, Any]:
    return {name: value for name, value in msgspec.structs.asdict(struct).items() if name != excluded}
