import numpy as np
import pytest

from dcftrack.app.analysis.camera import CameraEstimator
from dcftrack.app.jobs.camera_motion import estimate_camera_motion
from dcftrack.app.media import open_clip
from support.camera_scenes import Wall, create_camera_transform, create_shaky_pan, project_points
from support.videos import generate_texture, write_video

SIZE = 400, 240
POINTS = np.multiply([(0.2, 0.2), (0.8, 0.2), (0.5, 0.5), (0.2, 0.8), (0.8, 0.8)], SIZE)


@pytest.fixture(scope="module")
def wall():
    return Wall(SIZE)


def estimate_transforms(images, boxes=()):
    estimator = CameraEstimator()
    return np.array([estimator.estimate_transform(image, np.reshape(boxes, (-1, 4))) for image in images])


def compute_errors(actual, expected):
    """The largest error in each frame's own pixels."""
    return np.array(
        [np.abs(project_points(matrix, POINTS) - POINTS).max() for matrix in np.linalg.inv(expected) @ actual]
    )


def test_a_pan_with_zoom_shake_and_exposure_changes_returns_without_drift(wall):
    phases = np.sin(np.linspace(0, np.pi, 61))
    expected = create_shaky_pan(SIZE, 28 * phases, 1 + 0.6 * phases)
    images = (
        (wall.render_view(transform) * (1 - 0.3 * phase)).astype(np.uint8)
        for transform, phase in zip(expected, phases, strict=True)
    )
    errors = compute_errors(estimate_transforms(images), expected)
    assert errors.max() < 1.5
    assert errors[-1] < 0.1


def test_a_still_camera_with_noise_gives_the_identity(wall):
    random = np.random.default_rng(0)
    image = wall.render_view(np.eye(3))
    images = ((image + random.normal(0, 3, image.shape)).clip(0, 255).astype(np.uint8) for _ in range(10))
    assert (estimate_transforms(images) == np.eye(3)).all()


def test_a_target_that_covers_most_of_the_image_is_ignored(wall):
    expected = np.array([create_camera_transform(SIZE, pan) for pan in np.linspace(0, 2, 6)])
    images = list(map(wall.render_view, expected))
    for image in images:
        image[:, 70:330] = generate_texture(240, 260, seed=5)
    assert compute_errors(estimate_transforms(images, (70, 0, 260, 240)), expected).max() < 0.5


def test_blank_and_unrelated_frames_fail_and_a_distant_view_recovers(wall):
    expected = np.array([create_camera_transform(SIZE, pan) for pan in (0, 1, 15, 16)])
    images = list(map(wall.render_view, expected))
    images[2:2] = np.zeros_like(images[0]), generate_texture(240, 400, seed=9, grain=12)
    actual = estimate_transforms(images)
    assert np.isnan(actual[2:4]).all()
    assert compute_errors(actual[[0, 1, 4, 5]], expected).max() < 0.5


@pytest.mark.parametrize("shape", [(1, 1), (9, 2000, 3), (40, 40)])
def test_tiny_images_fail_without_an_error(shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert np.isnan(estimate_transforms([image, image])[1]).all()


def test_a_clip_is_estimated_with_progress_and_can_be_cancelled(wall, tmp_path):
    expected = create_shaky_pan(SIZE, np.arange(4))
    fractions = []

    def cancel(description, fraction):
        raise InterruptedError

    with open_clip(write_video(tmp_path / "pan.mp4", map(wall.render_view, expected))) as clip:
        with pytest.raises(InterruptedError):
            estimate_camera_motion(clip, [], cancel)
        motion = estimate_camera_motion(clip, [], lambda _, fraction: fractions.append(fraction))
    assert fractions == [0, 0.25, 0.5, 0.75]
    scene_points = project_points(expected[3], POINTS)
    np.testing.assert_allclose(motion.map_from_frame(3, POINTS), scene_points, atol=0.3)
    np.testing.assert_allclose(motion.map_to_frame(3, scene_points), POINTS, atol=0.3)
    assert np.isnan(motion.map_to_frame(4, POINTS)).all()
