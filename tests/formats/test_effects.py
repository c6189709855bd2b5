"""The effects, on a scene whose target has a known position."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from dcftrack.app.effects.options import VideoOptions
from dcftrack.app.formats import Measurement, Trajectory, export
from dcftrack.app.formats.video import VideoPlan
from dcftrack.app.media import open_clip
from dcftrack.app.media.planar import PlanarImage
from dcftrack.app.model.masks import MASK_COLUMN, encode_mask
from dcftrack.app.model.track import RowSource, RowState
from support.masks import create_mask
from support.tracks import make_track_from_centres
from support.videos import draw_squares, generate_texture, write_video

SIZE = (320, 240)
FRAME_COUNT = 100
FRAMES = np.arange(FRAME_COUNT)
CENTRES = np.column_stack([40 + 2.4 * FRAMES, 180 - 90 * np.abs(np.sin(FRAMES / 9.5))])
"""A ball that bounces on frames 30, 60 and 90."""
NOISE = np.random.default_rng(0).integers(0, 256, SIZE[::-1], np.uint8)


def create_plan(track, size=SIZE, times=None, **options):
    class StubClip(SimpleNamespace):
        def __len__(self):
            return len(self.times)

    times = np.arange(len(track)) / 30 if times is None else times
    clip = StubClip(times=times, width=size[0], height=size[1])
    measurement = Measurement([Trajectory("ball", track, "#ff0000")], times, size, clip=clip)
    return VideoPlan(measurement, VideoOptions(**options))


def create_track(centres=CENTRES, lost=()):
    return make_track_from_centres(centres, lost, size=(40, 40))


def render_luma(plan, frame, image=NOISE):
    """Return the luma before and after the effect."""
    planar = PlanarImage.from_bgr(image)
    before = planar.planes[0].astype(int)
    return before, plan.effect.apply(planar, frame).planes[0].astype(int)


def find_changed_pixels(plan, frame):
    before, after = render_luma(plan, frame)
    return cv2.morphologyEx(np.uint8(before != after), cv2.MORPH_CLOSE, np.ones((3, 3))) > 0


def get_target_slices(frame):
    x, y = np.rint(CENTRES[frame]).astype(int)
    return np.s_[y - 20 : y + 20, x - 20 : x + 20]


def add_disc_mask(track, frame):
    y, x = np.mgrid[: SIZE[1], : SIZE[0]] + 0.5
    disc = np.hypot(x - CENTRES[frame, 0], y - CENTRES[frame, 1]) < 20
    track.set_values(MASK_COLUMN, [frame], [encode_mask(create_mask(disc))])
    return disc


@pytest.mark.parametrize("effect", ["blur", "pixelate"])
@pytest.mark.parametrize("target_size", [24, 80, 230])
def test_detail_is_removed_at_any_target_size(effect, target_size):
    """A tenth of the target's width is about the size of an eye in a face."""
    image = generate_texture(*SIZE[::-1], seed=0, grain=target_size // 10)[..., 0]
    track = make_track_from_centres(np.array([(160.0, 120.0)]), size=(target_size, target_size))
    before, after = render_luma(create_plan(track, effect=effect), 0, image)
    half = target_size // 2
    target = np.s_[120 - half : 120 + half, 160 - half : 160 + half]
    assert np.var(after[target]) < (0.1 if effect == "blur" else 0.4) * np.var(before[target])
    assert np.array_equal(after[:, :8], before[:, :8])


@pytest.mark.parametrize("case", ["step", "lost", "lost with a step", "drifting"])
def test_blur_covers_the_true_position_through_a_bounce(case):
    track = create_track(lost=range(22, 39) if "lost" in case else ())
    if "step" in case:
        track.rows[FRAMES % 4 != 0] = 0
    if case == "drifting":
        track.status[22:39] = RowState.UNCERTAIN
        track.boxes[22:39] = track.boxes[21]
    plan = create_plan(track, effect="blur")
    assert plan.notes == []
    assert [
        f
        for f in [*range(18, 43), 97, 98, 99]
        if not find_changed_pixels(plan, f)[get_target_slices(f)].all()
    ] == []


def test_blur_grows_with_the_duration_of_uncertainty():
    track = create_track(np.tile((160.0, 120.0), (30, 1)))
    track.status[10:] = RowState.UNCERTAIN
    plan = create_plan(track, effect="blur")
    areas = [find_changed_pixels(plan, frame).sum() for frame in (9, 10, 15, 25)]
    assert areas[0] == pytest.approx(52**2, rel=0.1) and (np.diff(areas) > 500).all()


def test_uncovered_frames_are_listed_unless_marked_absent():
    track = create_track(lost=[*range(20, 70), 80, *range(95, 100)])
    track.rows[:3] = 0
    track.origin[95:99] = RowSource.ABSENT
    plan = create_plan(track, effect="pixelate")
    assert plan.notes == [
        "Target 'ball' may not be hidden on 54 frames, where it is lost or not tracked: 0-2, 20-69, 99."
    ]
    assert find_changed_pixels(plan, 24)[get_target_slices(24)].all()
    assert not find_changed_pixels(plan, 45).any() and not find_changed_pixels(plan, 96).any()
    assert create_plan(track, effect="blur", frames=range(60, 90)).notes[0].endswith(": 60-69.")


def test_distant_keyframes_are_not_a_frame_step():
    track = create_track()
    track.origin[:] = RowSource.KEYFRAME
    track.rows[FRAMES % 33 != 0] = 0
    assert create_plan(track, effect="blur").notes[0].endswith(": 1-32, 34-65, 67-98.")


def test_blur_by_mask_covers_the_mask_but_less_than_by_box():
    track = create_track()
    disc = add_disc_mask(track, 10)
    by_mask = find_changed_pixels(create_plan(track, effect="blur"), 10)
    by_box = find_changed_pixels(create_plan(track, effect="blur", uses_masks=False), 10)
    assert by_mask[cv2.dilate(np.uint8(disc), np.ones((5, 5))) > 0].all()
    assert by_mask.sum() < 0.85 * by_box.sum()


@pytest.mark.parametrize("effect", ["overlay", "blur", "pixelate", "cutout", "follow", "stabilise"])
@pytest.mark.parametrize("box", [(-30, -30, 40, 40), (900, 10, 5, 5), (-9, -9, 999, 999), (7, 7, 0.1, 0.1)])
def test_any_box_renders_on_an_odd_frame_size(effect, box):
    track = create_track(CENTRES[:2])
    track.boxes[1] = box
    plan = create_plan(track, (161, 97), effect=effect)
    output = plan.effect.apply(PlanarImage.from_bgr(NOISE[:97, :161]), 1)
    assert output.size == ((54, 96) if effect == "follow" else (161, 97))
    assert output.to_bgr().shape[1::-1] == output.size


def test_cutout_keeps_exactly_the_mask_and_moves_it_over_skipped_frames():
    track = create_track()
    track.rows[1::2] = 0
    disc = add_disc_mask(track, 14)
    plan = create_plan(track, effect="cutout", background="#ffffff")
    before, after = render_luma(plan, 14)
    assert np.array_equal(after, np.where(disc, before, 235))
    y, x = np.nonzero(render_luma(plan, 15)[1] != 235)
    assert len(x) == pytest.approx(disc.sum(), rel=0.02)
    np.testing.assert_allclose((x.mean() + 0.5, y.mean() + 0.5), CENTRES[15], atol=1)


@pytest.mark.parametrize("jitter_px", [0, 2])
def test_follow_is_smooth_and_keeps_the_target_inside(jitter_px):
    track = create_track(CENTRES + np.random.default_rng(0).normal(0, jitter_px, CENTRES.shape))
    effect = create_plan(track, effect="follow", aspect_ratio=1, zoom=2).effect
    assert effect.output_size == (240, 240)
    positions = CENTRES - effect.origins
    assert positions.min() >= 20 and positions.max() <= 120 - 20
    assert effect.origins.min() >= 0 and (effect.origins + 120 <= SIZE).all()
    assert np.abs(np.diff(effect.origins[:, 0], 2)).max() < 0.2
    assert np.abs(np.diff(effect.origins[:, 1], 2)).max() < np.abs(np.diff(CENTRES[:, 1], 2)).max() / 15


def test_follow_moves_at_constant_speed_with_a_variable_frame_rate():
    times = np.cumsum(np.random.default_rng(0).choice([1 / 60, 1 / 10], FRAME_COUNT))
    track = create_track(np.column_stack([80 + 25 * times, np.full(FRAME_COUNT, 120)]))
    origins = create_plan(track, times=times, effect="follow").effect.origins
    np.testing.assert_allclose((np.diff(origins[:, 0]) / np.diff(times))[35:65], 25, rtol=0.02)


@pytest.mark.parametrize(("amplitude_px", "has_borders"), [(8, False), (60, True)])
def test_stabilise_holds_the_target_still(tmp_path, amplitude_px, has_borders):
    corners = np.array([140, 100]) + np.random.default_rng(0).uniform(-amplitude_px, amplitude_px, (8, 2))
    source = write_video(tmp_path / "in.mp4", draw_squares(corners))
    with open_clip(source) as clip:
        measurement = Measurement(
            [Trajectory("a", create_track(corners + 20), "#ff0000")], clip.times, SIZE, clip=clip
        )
        export(measurement, tmp_path / "out.mp4", "video", options=VideoOptions(effect="stabilise"))
    video = cv2.VideoCapture(str(tmp_path / "out.mp4"))
    images = [cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2GRAY) for _ in corners]
    is_square = np.abs(images[0][60:180, 90:230] - 115.0) > 50
    y, x = np.median(np.nonzero(is_square), axis=1).astype(int) + np.array([60, 90])
    patches = [np.float32(image[y - 12 : y + 12, x - 12 : x + 12]) for image in images]
    for patch in patches[1:]:
        _, warp = cv2.findTransformECC(patches[0], patch, np.eye(2, 3, dtype="f4"), cv2.MOTION_TRANSLATION)
        assert np.abs(warp[:, 2]).max() < 0.15
    assert any(image[[0, -1]].min() < 20 for image in images) == has_borders


@pytest.mark.parametrize(("trail_frames", "expected_length_px"), [(0, 0), (30, 58), (300, 198)])
def test_the_trail_has_the_requested_length(trail_frames, expected_length_px):
    track = make_track_from_centres(
        np.column_stack([40 + 2.0 * FRAMES, np.full(FRAME_COUNT, 120.5)]), size=(2, 40)
    )
    before, after = render_luma(create_plan(track, trail_frames=trail_frames), 99, np.full_like(NOISE, 255))
    assert np.count_nonzero((before - after)[120] > 40) == pytest.approx(expected_length_px + 2, abs=3)


def test_the_overlay_does_not_flicker_with_a_frame_step():
    track = create_track(lost=[40])
    track.rows[FRAMES % 4 != 0] = 0
    plan = create_plan(track)
    assert [f for f in range(30, 50) if np.array_equal(*render_luma(plan, f))] == list(range(37, 44))
