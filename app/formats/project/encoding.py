"""From a document to the members of a project file."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ...media import DEMO
from ...model.document import Document, ProjectSettings, VideoMetadata
from ...model.target import Run, Target
from ...model.track import NO_HEADING, Track
from . import schema
from .blocks import encode_array, encode_columns
from .extensions import merge_extensions


def encode_document(document: Document, project_directory: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each member's name and data."""
    settings = document.settings
    yield from document.attachments.items()
    yield schema.MANIFEST, _encode_manifest(document, project_directory)
    yield from encode_array("times", np.arange(document.frame_count), document.times.astype("<f8"))
    yield from encode_columns("columns", settings.frame_columns)
    for target in settings.targets:
        yield from _encode_track(f"targets/{target.id}", target.track)
    if settings.ground_truth is not None:
        yield from _encode_track("truth", settings.ground_truth)


def _encode_manifest(document: Document, project_directory: Path) -> bytes:
    settings = document.settings
    manifest = schema.Manifest(
        format=schema.FORMAT_NAME,
        version=schema.VERSION,
        last_stamp=document.last_sequence_number,
        source=_encode_source(document.video, project_directory),
        settings=_encode_settings(settings),
        calibration=_encode_calibration(settings),
        targets=[],
        runs=[],
        truth=settings.ground_truth is not None,
    )
    used_numbers = {
        number for target in settings.targets for number in np.unique(target.track.rows["run"]).tolist()
    }
    json_object = merge_extensions(manifest, settings.extensions)
    json_object["targets"] = [_encode_target(target, settings) for target in settings.targets]
    json_object["runs"] = [
        _encode_run(number, document.runs[number]) for number in sorted(used_numbers & document.runs.keys())
    ]
    # A file name can contain bytes that are not text. Locate Video finds such a video again.
    text = json.dumps(json_object, ensure_ascii=False, allow_nan=False).encode(errors="replace")
    return msgspec.json.format(text)


def _encode_source(video: VideoMetadata, project_directory: Path) -> schema.Source:
    relative_path = ""
    if video.location not in ("", DEMO):
        with suppress(ValueError):  # On another drive.
            relative_path = Path(os.path.relpath(video.location, project_directory)).as_posix()
    return schema.Source(
        video.name, video.width, video.height, video.location, relative_path, video.fingerprint
    )


def _encode_settings(settings: ProjectSettings) -> schema.Settings:
    return schema.Settings(
        frame_step=settings.frame_step,
        capture_fps=settings.capture_fps,
        smoothing_s=settings.smoothing,
        immobility_threshold=settings.immobility_threshold,
        measures=tuple(schema.Measure(measure.kind.value, measure.targets) for measure in settings.measures),
        zones=tuple(schema.Zone(zone.name, zone.points, zone.radius) for zone in settings.zones),
    )


def _encode_calibration(settings: ProjectSettings) -> schema.Calibration | None:
    calibration = settings.calibration
    if calibration is None:
        return None
    stored = schema.Calibration(
        calibration.units_per_pixel, calibration.unit, calibration.origin, settings.ruler
    )
    if plane := calibration.plane:
        stored.plane_corners = plane.corners
        stored.plane_size = plane.size
    return stored


def _encode_target(target: Target, settings: ProjectSettings) -> dict[str, Any]:
    stored = schema.Target(
        id=target.id,
        name=target.name,
        label=target.label,
        colour=target.colour,
        tracker=schema.Tracker(target.tracker.name, dict(target.tracker.parameters)),
        tracker_stamp=target.tracker_sequence_number,
        first=target.first,
        last=target.last,
        point=target.point,
        point_frame=target.point_frame,
        pending_spans=tuple(
            (span.frame, span.direction)
            for span in sorted(settings.pending_spans)
            if span.target_id == target.id
        ),
    )
    return merge_extensions(stored, target.extensions)


def _encode_run(sequence_number: int, run: Run) -> dict[str, Any]:
    provenance = run.get_provenance()
    stored = schema.Run(
        stamp=sequence_number,
        tracker=schema.Tracker(run.tracker.name, dict(provenance.parameters)),
        algorithm_version=provenance.algorithm_version,
        anchor=run.anchor,
        box=run.box,
        first=run.first,
        step=run.step,
        references=run.references,
        mask=run.mask,
    )
    return merge_extensions(stored, run.extensions)


def _encode_track(directory: str, track: Track) -> Iterator[tuple[str, bytes]]:
    frames = np.flatnonzero(track.filled)
    rows = track.rows.take(frames)
    stored = np.zeros(len(frames), schema.ROW)
    stored["frame"] = frames
    # A NaN would make the file invalid.
    for name, values in zip(
        ("x", "y", "w", "h", "confidence"), (*rows["box"].T, rows["confidence"]), strict=True
    ):
        stored[name] = np.nan_to_num(values)
    for code, state in enumerate(schema.STATES):
        stored["state"][rows["status"] == state] = code
    for code, source in enumerate(schema.SOURCES):
        stored["source"][rows["origin"] == source] = code
    stored["stamp"] = rows["run"]
    yield from encode_array(f"{directory}/rows", frames, stored)
    yield from encode_columns(f"{directory}/columns", track.columns)
    indices = np.flatnonzero(rows["heading_reference"] != NO_HEADING)
    headings = np.zeros(len(indices), schema.HEADING_RECORD)
    headings["frame"] = frames[indices]
    headings["value"][:, 0] = np.nan_to_num(rows["heading"][indices])
    headings["value"][:, 1] = rows["heading_reference"][indices]
    yield from encode_array(f"{directory}/columns/{schema.HEADING_COLUMN}", frames[indices], headings)
