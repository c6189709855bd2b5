"""Tracks in CVAT's XML for video, version 1.1."""

from itertools import pairwise
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

import numpy as np

from ....trackers import Box, RotatedBox
from ...analysis.outlines import get_corners
from ...model.track import RowSource, RowState
from ..numbers import parse_integer, parse_number
from ..provenance import CVAT_HEADER
from .collector import NO_BOX, ParsedRow, ParsedTrack, TrackCollector

_ABSENT_ROW = ParsedRow(NO_BOX, 0.0, RowState.LOST, RowSource.ABSENT)
_LOST_ROW = _ABSENT_ROW._replace(origin=RowSource.TRACKER)


class _SafeTreeBuilder(TreeBuilder):
    def doctype(self, *_: object) -> None:
        """Only a document type can declare entities, which could expand without limit or name other files."""
        raise ValueError("it has a DOCTYPE, which CVAT never writes: remove that declaration")


def parse_cvat(text: str, collector: TrackCollector) -> None:
    root = _parse_xml(text.lstrip())
    if root.tag != "annotations":
        raise ValueError(f"it is not CVAT's XML: its root element is <{root.tag}>, not <annotations>")
    _check_video(root, collector)
    # dcftrack makes every box a keyframe, and writes a lost span as `outside`.
    is_own_export = bool(CVAT_HEADER.match(text[:65_536].encode()))
    collector.are_tracks_complete = not is_own_export
    skipped_count = len(root.findall("image/*"))
    for index, element in enumerate(root.findall("track")):
        if not (shapes := element.findall("box")):
            skipped_count += 1
            continue
        label = element.get("label", "")
        track = collector.get_track(index, label, label)
        for shape in shapes:
            try:
                collector.add_row(
                    track, parse_integer(_get_attribute(shape, "frame")), _parse_shape(shape, is_own_export)
                )
            except ValueError as error:
                raise ValueError(
                    f"track {element.get('id', index)}, frame {shape.get('frame')}: {error}"
                ) from None
        _fill_gaps(track, is_own_export)
    if skipped_count:
        collector.notes.append(
            f"Skipped {skipped_count:,} of its shapes or tracks: only the tracks of boxes are imported"
        )


def _parse_xml(text: str) -> Element:
    parser = XMLParser(target=_SafeTreeBuilder())
    try:
        parser.feed(text)
        return parser.close()
    except ParseError as error:
        raise ValueError(f"it is not valid XML: {error}") from None


def _check_video(root: Element, collector: TrackCollector) -> None:
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise ValueError("it is a CVAT project of several videos: export the task of this one")
    if (size := root.find("meta//original_size")) is not None:
        width, height = (parse_integer(size.findtext(name, "")) for name in ("width", "height"))
        if (width, height) != collector.size:
            actual = "{}x{}".format(*collector.size)
            raise ValueError(f"it is for a video of {width}x{height} pixels, and this one is {actual}")


def _get_attribute(shape: Element, name: str) -> str:
    if (value := shape.get(name)) is None:
        raise ValueError(f"its box has no {name}")
    return value


def _parse_shape(shape: Element, is_own_export: bool) -> ParsedRow:
    if parse_integer(shape.get("outside", "0")):
        return _LOST_ROW if is_own_export else _ABSENT_ROW
    left, top, right, bottom = (
        parse_number(_get_attribute(shape, name)) for name in ("xtl", "ytl", "xbr", "ybr")
    )
    box = Box(left, top, right - left, bottom - top)
    if angle := parse_number(shape.get("rotation", "0")):
        corners = get_corners(RotatedBox(*box.centre, box.w, box.h, angle))
        box = Box(*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist())
    source = RowSource.KEYFRAME if parse_integer(shape.get("keyframe", "1")) else RowSource.INTERPOLATED
    return ParsedRow(box, origin=RowSource.TRACKER if is_own_export else source)


def _fill_gaps(track: ParsedTrack, is_own_export: bool) -> None:
    """As in CVAT, a target stays outside until its next box, and is interpolated between two boxes.

    In dcftrack's own export, the frames between two boxes were skipped by a frame step, and stay empty.
    """
    rows = track.rows_by_frame
    if is_own_export and rows[max(rows)] is _LOST_ROW:  # It also closes a track that merely ends.
        del rows[max(rows)]
    for first, last in pairwise(sorted(rows)):
        for frame in range(first + 1, last):
            if rows[first].status is RowState.LOST:
                rows[frame] = rows[first]
            elif not is_own_export:
                start = np.array(rows[first].box)
                end = start if rows[last].status is RowState.LOST else np.array(rows[last].box)
                box = start + (end - start) * (frame - first) / (last - first)
                rows[frame] = ParsedRow(Box(*box.tolist()), origin=RowSource.INTERPOLATED)
