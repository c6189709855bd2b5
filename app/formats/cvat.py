"""CVAT's XML for video, version 1.1."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

import numpy as np

from ...trackers.progress import ProgressCallback
from ..analysis.kinematics import label_spans
from ..model.track import Track
from .cells import COMMA
from .measurement import BLOCK_ROWS, PROGRESS_DESCRIPTION, Measurement

# CVAT's importer drops every box that is not a keyframe.
_BOX_TEMPLATE = (
    b'    <box frame="%b" outside="%b" occluded="0" keyframe="1" xtl="%b" ytl="%b" xbr="%b" ybr="%b"/>\n'
)


def generate_cvat(measurement: Measurement, progress: ProgressCallback) -> Iterator[bytes]:
    from xml.sax.saxutils import quoteattr  # Slow to import, as it imports an HTTP client.

    labels = [_strip_invalid_characters(name) for name in measurement.labels]
    yield b'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n  '
    yield ElementTree.tostring(_build_meta(measurement, labels), "utf-8") + b"\n"
    for index, (label, trajectory) in enumerate(zip(labels, measurement.trajectories, strict=True)):
        progress(PROGRESS_DESCRIPTION, index / len(labels))
        attributes, corners = _compute_shapes(trajectory.track, len(measurement.times))
        if len(attributes):
            yield f'  <track id="{index}" label={quoteattr(label)} source="semi-auto">\n'.encode()
            for start in range(0, len(attributes), BLOCK_ROWS):
                block = slice(start, start + BLOCK_ROWS)
                cells = COMMA.join_columns(
                    COMMA.format_numbers(attributes[block]), COMMA.format_numbers(corners[block], 2)
                )
                yield (
                    _BOX_TEMPLATE
                    * len(attributes[block])
                    % tuple(cells.replace(b"\n", b",").split(b",")[:-1])
                )
            yield b"  </track>\n"
    yield b"</annotations>\n"


def _compute_shapes(track: Track, frame_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each box's (frame, outside) and (xtl, ytl, xbr, ybr). An outside box closes each span."""
    frames = np.flatnonzero(track.filled)
    span_ids = label_spans(frames, track.visible[frames])
    frames = frames[span_ids >= 0]
    span_ids = span_ids[span_ids >= 0]
    is_closed = (np.diff(span_ids, append=-1) != 0) & (frames + 1 < frame_count)
    frames = frames.repeat(1 + is_closed)
    is_outside = np.diff(frames, prepend=-1) == 0
    boxes = track.boxes[frames]
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    return np.column_stack([frames + is_outside, is_outside]), corners


def _build_meta(measurement: Measurement, labels: list[str]) -> ElementTree.Element:
    def add_element(parent: ElementTree.Element, tag: str, **children: object) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for name, value in children.items():
            ElementTree.SubElement(element, name).text = str(value)
        return element

    meta = ElementTree.Element("meta")
    size = len(measurement.times)
    name = _strip_invalid_characters(measurement.source_name)
    task = add_element(
        meta, "task", name=name, size=size, mode="interpolation", start_frame=0, stop_frame=size - 1
    )
    labels_element = add_element(task, "labels")
    for label in dict.fromkeys(labels):
        colour = measurement.trajectories[labels.index(label)].colour
        add_element(labels_element, "label", name=label, color=colour, type="rectangle", attributes="")
    add_element(task, "original_size", width=measurement.size[0], height=measurement.size[1])
    ElementTree.indent(meta, level=1)
    return meta


def _strip_invalid_characters(text: str) -> str:
    """The text without the characters that XML forbids."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "", text)
