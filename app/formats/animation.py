"""Each target's measured point as keyframes for After Effects and Blender."""

from collections.abc import Iterator

import numpy as np

from ...trackers.progress import ProgressCallback
from .measurement import BLOCK_ROWS, PROGRESS_DESCRIPTION, Measurement, Trajectory

_AFTER_EFFECTS_HEADER = """Adobe After Effects 8.0 Keyframe Data

\tUnits Per Second\t{fps:.6g}
\tSource Width\t{width}
\tSource Height\t{height}
\tSource Pixel Aspect Ratio\t1
\tComp Pixel Aspect Ratio\t1

Transform\tPosition
\tFrame\tX pixels\tY pixels\tZ pixels\t
"""
_AFTER_EFFECTS_FOOTER = "\n\nEnd of Keyframe Data\n"

_BLENDER_HEADER = """# Keyframes from dcftrack. Open this file in Blender's Text Editor and run it.
import bpy

CLIP_NAME = {clip_name!a}
WIDTH, HEIGHT = {width}, {height}
# Each target's name, and its rows of (frame from 0, x, y), in pixels from the top-left corner.
TARGETS = [
"""
_BLENDER_FOOTER = """]

clips = [clip for clip in bpy.data.movieclips if bpy.path.basename(clip.filepath) == CLIP_NAME]
for name, rows in TARGETS:
    empty = bpy.data.objects.new(name, None)
    empty.empty_display_size = 0.02
    bpy.context.scene.collection.objects.link(empty)
    for frame, x, y in rows:
        empty.location = ((x - WIDTH / 2) / WIDTH, (HEIGHT / 2 - y) / WIDTH, 0)
        empty.keyframe_insert("location", frame=frame + 1)
    for clip in clips if rows else []:
        track = clip.tracking.tracks.new(name=name, frame=round(rows[0][0]) + 1)
        for frame, x, y in rows:
            track.markers.insert_frame(round(frame) + 1, co=(x / WIDTH, 1 - y / HEIGHT))
"""


def generate_after_effects(measurement: Measurement, progress: ProgressCallback) -> Iterator[bytes]:
    """The clipboard text of one layer's Position, from the first target."""
    width, height = measurement.size
    fps, frame_positions = _compute_frame_positions(measurement)
    rows = _compute_keyframes(measurement.trajectories[0], frame_positions)
    if len(rows) and rows[0, 0] > 0:
        # After Effects pastes the first keyframe at the playhead, whatever its frame.
        rows = np.vstack([[0, *rows[0, 1:]], rows])
    yield _AFTER_EFFECTS_HEADER.format(fps=fps, width=width, height=height).encode()
    yield from _format_rows(rows, "\t%.12g\t%.3f\t%.3f\t0\t\n", progress)
    yield _AFTER_EFFECTS_FOOTER.encode()


def generate_blender(measurement: Measurement, progress: ProgressCallback) -> Iterator[bytes]:
    """A Python script, in which names occur only as escaped string literals."""
    width, height = measurement.size
    _, frame_positions = _compute_frame_positions(measurement)
    yield _BLENDER_HEADER.format(clip_name=measurement.source_name, width=width, height=height).encode()
    for name, trajectory in zip(measurement.names, measurement.trajectories, strict=True):
        # Blender rejects a name with a null character or a lone surrogate.
        printable_name = "".join(character if character.isprintable() else " " for character in name)
        yield f"    ({printable_name!a}, [\n".encode()
        rows = _compute_keyframes(trajectory, frame_positions)
        yield from _format_rows(rows, "        (%.12g, %.3f, %.3f),\n", progress)
        yield b"    ]),\n"
    yield _BLENDER_FOOTER.encode()


def _compute_frame_positions(measurement: Measurement) -> tuple[float, np.ndarray]:
    """Return the median playback rate, and each frame's position on a timeline with that constant rate."""
    times = measurement.times
    if measurement.clip and len(measurement.clip) >= len(times):
        times = measurement.clip.times  # Without any capture-rate override.
    fps = 1 / float(np.median(np.diff(times))) if len(times) > 1 else 30.0
    return fps, np.round(times * fps, 2)


def _compute_keyframes(trajectory: Trajectory, frame_positions: np.ndarray) -> np.ndarray:
    """Return (rows, 3) timeline position, x and y, for the rows that have a box."""
    frames = np.flatnonzero(trajectory.track.visible[: len(frame_positions)])
    return np.column_stack([frame_positions[frames], trajectory.create_point_locator().locate_points(frames)])


def _format_rows(rows: np.ndarray, template: str, progress: ProgressCallback) -> Iterator[bytes]:
    for start in range(0, len(rows), BLOCK_ROWS):
        progress(PROGRESS_DESCRIPTION, start / len(rows))
        block = rows[start : start + BLOCK_ROWS]
        yield (template * len(block) % tuple(block.ravel().tolist())).encode()
