"""Measurements in the exported video, at positions known from the camera's translation."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from dcftrack.app.analysis.measures import Measure, MeasureKind
from dcftrack.app.analysis.zones import Zone
from dcftrack.app.effects.options import VideoOptions
from dcftrack.app.formats import Measurement, Trajectory
from dcftrack.app.formats.video import VideoPlan
from dcftrack.app.media.planar import PlanarImage
from dcftrack.app.model.camera import CameraMotion
from support.tracks import make_track_from_centres

TIMES = np.arange(10) / 30


class StubClip(SimpleNamespace):
    def __len__(self):
        return len(TIMES)


def create_measurement(*centres):
    """With one target that stays on each of `centres` in the image."""
    trajectories = [
        Trajectory(str(index), make_track_from_centres(np.tile(centre, (10, 1)), size=(8, 8)), "#ffffff")
        for index, centre in enumerate(np.array(centres, float))
    ]
    return Measurement(trajectories, TIMES, (320, 240), clip=StubClip(times=TIMES, width=320, height=240))


def find_drawn_pixels(measurement, frame, **options):
    image = PlanarImage.from_bgr(np.zeros((240, 320, 3), np.uint8))
    return VideoPlan(measurement, VideoOptions(**options)).effect.apply(image, frame).planes[0] > 50


def test_zones_and_trails_stay_on_the_scene():
    transforms = {frame: np.array([[1, 0, 10 * frame], [0, 1, 0], [0, 0, 1.0]]) for frame in range(10)}
    transforms[9] = np.full((3, 3), np.nan)
    measurement = replace(
        create_measurement((200, 200.5)),
        camera_motion=CameraMotion.from_transforms(transforms),
        zones=[Zone("nest", ((100.5, 50), (180.5, 150)))],
    )
    is_drawn = find_drawn_pixels(measurement, 8)
    assert set(np.flatnonzero(is_drawn[100])) >= {20, 100} and not is_drawn[100, 103:].any()
    assert is_drawn[200, 121:200].all() and not is_drawn[200, :117].any()
    assert not find_drawn_pixels(measurement, 9)[:, :190].any()


def test_only_the_measures_of_the_exported_targets_are_drawn():
    measurement = replace(
        create_measurement((40.5, 40), (40.5, 200.5), (280, 200.5)),
        measures=[Measure(MeasureKind.DISTANCE, (0, 1)), Measure(MeasureKind.DISTANCE, (1, 2))],
    )
    is_drawn = find_drawn_pixels(measurement, 3)
    assert is_drawn[80, 40] and is_drawn[200, 90]
    is_drawn = find_drawn_pixels(measurement, 3, target_indices=(1, 2))
    assert not is_drawn[80, 40] and is_drawn[200, 90]
