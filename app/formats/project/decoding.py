"""From the members of a project file to a document. Invalid content raises ValueError."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from ....trackers import Box
from ...analysis.calibration import Calibration
from ...analysis.measures import Measure, MeasureKind
from ...analysis.plane import Plane
from ...analysis.zones import Zone, check_zones
from ...model.columns import Columns
from ...model.document import Document, PendingSpan, ProjectSettings, VideoMetadata
from ...model.masks import MASK_COLUMNS, SELECTED_MASK_COLUMN, VALUE_LENGTHS
from ...model.target import Keyframe, Run, RunProvenance, Target, TrackerChoice
from ...model.track import Track
from ..numbers import MAX_COORDINATE_PX, MAX_MAGNITUDE
from . import schema
from .blocks import BlockReader, check_frames
from .container import Members
from .extensions import find_extensions


def decode_document(members: Members) -> tuple[Document, str]:
    """Return the document, and its video's path relative to the project. Consumes `members`."""
    if schema.MANIFEST not in members:
        raise ValueError(f"it has no member {schema.MANIFEST}")
    json_object = msgspec.json.decode(members.pop(schema.MANIFEST))
    schema.check_header(msgspec.convert(json_object, schema.Header), schema.VERSION)
    manifest = msgspec.convert(json_object, schema.Manifest)
    reader = BlockReader(members)

    source = manifest.source
    video = VideoMetadata(source.name, source.width, source.height, source.path, source.fingerprint)
    document = Document(video, _decode_times(reader))
    for stored_run, run_object in zip(manifest.runs, json_object["runs"], strict=True):
        document.runs[stored_run.stamp] = _decode_run(stored_run, run_object, document.frame_count)
    target_ids = [target.id for target in manifest.targets]
    if len(set(target_ids)) != len(target_ids):
        raise ValueError(f"the target ids must be unique, got {target_ids}")
    targets = tuple(
        _decode_target(stored, target_object, reader, document.frame_count)
        for stored, target_object in zip(manifest.targets, json_object["targets"], strict=True)
    )
    document.settings = ProjectSettings(
        targets=targets,
        frame_step=manifest.settings.frame_step,
        capture_fps=manifest.settings.capture_fps,
        smoothing=manifest.settings.smoothing_s,
        ground_truth=_decode_track(reader, "truth", document.frame_count, "the ground truth")
        if manifest.truth
        else None,
        pending_spans=frozenset(
            PendingSpan(target.id, frame, direction)
            for target in manifest.targets
            for frame, direction in target.pending_spans
            if frame < document.frame_count
        ),
        frame_columns=reader.pop_columns("columns", document.frame_count),
        extensions=find_extensions(json_object, manifest),
        # A release without measures keeps those of a target that it removes.
        measures=tuple(
            Measure(MeasureKind(measure.kind), measure.targets)
            for measure in manifest.settings.measures
            if set(measure.targets) <= set(target_ids)
        ),
        zones=tuple(Zone(zone.name, zone.points, zone.radius) for zone in manifest.settings.zones),
        immobility_threshold=manifest.settings.immobility_threshold,
    )
    check_zones(document.settings.zones)
    if camera_motion := document.settings.camera_motion:
        camera_motion.check_transforms()
    if stored := manifest.calibration:
        plane = Plane(stored.plane_corners, stored.plane_size or (0, 0)) if stored.plane_corners else None
        calibration = Calibration(stored.units_per_pixel, stored.unit, stored.origin, plane)
        document.settings = replace(document.settings, calibration=calibration, ruler=stored.ruler)
    # `last_stamp` alone would not cover what another program has added.
    target_numbers = (
        max(target.id, target.tracker_sequence_number, int(target.track.rows["run"].max()))
        for target in targets
    )
    document.last_sequence_number = max([manifest.last_stamp, *target_numbers, *document.runs])
    document.attachments = members
    return document, source.relative_path


def _decode_times(reader: BlockReader) -> np.ndarray:
    times = reader.pop_array("times", np.dtype("<f8"))
    is_valid = 0 < len(times) <= schema.MAX_FRAMES and (np.abs(times) <= MAX_MAGNITUDE).all()
    if not is_valid or (np.diff(times) < 0).any():
        raise ValueError(f"it must have from 1 to {schema.MAX_FRAMES} frames, with finite, ascending times")
    return times


def _decode_run(stored: schema.Run, json_object: dict[str, Any], frame_count: int) -> Run:
    references = tuple(Keyframe(frame, Box(*box)) for frame, box in stored.references)
    last_frame = max(stored.anchor, stored.first, *(reference.frame for reference in references))
    if stored.step == 0 or last_frame >= frame_count:
        raise ValueError(f"run {stored.stamp} does not fit the {frame_count} frames, or its step is 0")
    provenance = RunProvenance(stored.algorithm_version, stored.tracker.parameters)
    return Run(
        tracker=TrackerChoice.from_full_parameters(stored.tracker.name, provenance.parameters),
        anchor=stored.anchor,
        box=Box(*stored.box),
        first=stored.first,
        step=stored.step,
        references=references,
        mask=stored.mask,
        provenance=provenance,
        extensions=find_extensions(json_object, stored),
    )


def _decode_target(
    stored: schema.Target, json_object: dict[str, Any], reader: BlockReader, frame_count: int
) -> Target:
    return Target(
        id=stored.id,
        name=stored.name,
        colour=stored.colour,
        tracker=TrackerChoice(stored.tracker.name, tuple(sorted(stored.tracker.parameters.items()))),
        tracker_sequence_number=stored.tracker_stamp,
        first=stored.first,
        last=stored.last,
        point=stored.point,
        point_frame=stored.point_frame,
        track=_decode_track(reader, f"targets/{stored.id}", frame_count, stored.name),
        label=stored.label,
        extensions=find_extensions(json_object, stored),
    )


def _decode_track(reader: BlockReader, directory: str, frame_count: int, description: str) -> Track:
    stored = reader.pop_array(f"{directory}/rows", schema.ROW)
    frames = stored["frame"]
    check_frames(frames, frame_count, description)
    limits = {"state": len(schema.STATES) - 1, "source": len(schema.SOURCES) - 1, "stamp": schema.MAX_COUNT}
    for name, limit in limits.items():
        if ((stored[name] < 0) | (stored[name] > limit)).any():
            raise ValueError(f"each {name} of {description} must be from 0 to {limit}")
    numbers = np.column_stack([stored[name] for name in ("x", "y", "w", "h", "confidence")])
    if np.isnan(numbers).any():
        raise ValueError(f"a box or confidence of {description} is NaN")
    track = Track(frame_count)
    track.boxes[frames] = numbers[:, :4].clip(-MAX_COORDINATE_PX, MAX_COORDINATE_PX)
    track.confidence[frames] = numbers[:, 4].clip(0, 1)
    track.status[frames] = np.take(schema.STATES, stored["state"])
    track.origin[frames] = np.take(schema.SOURCES, stored["source"])
    track.rows["run"][frames] = stored["stamp"]
    headings = reader.pop_array(f"{directory}/columns/{schema.HEADING_COLUMN}", schema.HEADING_RECORD)
    _set_headings(track, headings, f"the headings of {description}")
    track.columns = reader.pop_columns(f"{directory}/columns", frame_count)
    _check_mask_columns(track.columns, description)
    return track


def _set_headings(track: Track, records: np.ndarray, description: str) -> None:
    check_frames(records["frame"], len(track), description)
    headings, references = records["value"].T
    if not ((np.abs(headings) <= MAX_MAGNITUDE) & (references >= 1) & (references <= schema.MAX_COUNT)).all():
        raise ValueError(f"{description} must be finite, with references from 1 to {schema.MAX_COUNT}")
    track.rows["heading"][records["frame"]] = headings
    track.rows["heading_reference"][records["frame"]] = references


def _check_mask_columns(columns: Columns, description: str) -> None:
    for name in columns.keys() & {*MASK_COLUMNS, SELECTED_MASK_COLUMN}:
        frames, values = columns[name].to_arrays()
        if name not in VALUE_LENGTHS:
            is_valid, expected = values.dtype.hasobject, "bytes"
        else:
            is_valid = values.dtype == float and values.shape[1:] == (VALUE_LENGTHS[name],)
            is_valid = is_valid and bool((np.abs(values) <= MAX_COORDINATE_PX**2).all())
            expected = f"{VALUE_LENGTHS[name]} finite float64 numbers"
        if len(frames) and not is_valid:
            raise ValueError(f"each {name} of {description} must be {expected}")
