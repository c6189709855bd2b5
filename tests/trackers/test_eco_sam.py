"""eco-sam and selection by clicks. The `slow` tests use SAM itself, and the others a stand-in."""

import pickle

import cv2
import numpy as np
import pytest

from dcftrack.trackers import Box, Click, MultiTracker, ObjectSelector, WeightsUnavailable, create
from dcftrack.trackers.mask import fill_box
from dcftrack.trackers.sam.memory import ENTRY_COUNT, MemoryEntry, SamMemory
from dcftrack.trackers.sam.networks import DEFAULT_CHECKPOINT, TrackingNetwork
from support.fake_sam import BLUE, RED, install_fake_sam
from support.scenes import generate_texture, measure_distance, measure_iou, shift_image, start_tracker

SIZE = (320, 240)
BACKGROUND = cv2.cvtColor(generate_texture(3, SIZE, contrast=20)[..., 0], cv2.COLOR_GRAY2BGR)


@pytest.fixture
def sam_calls(monkeypatch):
    return install_fake_sam(monkeypatch)


def draw_ellipse(box, image=BACKGROUND, colour=RED):
    """Return the image and the ellipse's mask."""
    y, x = np.indices(image.shape[:2]) + 0.5
    radius = np.hypot((x - box.centre[0]) / box.w, (y - box.centre[1]) / box.h)
    alpha = ((0.5 - radius) * min(box.w, box.h) + 0.5).clip(0, 1)[..., None]
    return np.rint(image + alpha * (np.array(colour) - image)).astype(np.uint8), radius < 0.5


def measure_mask_iou(actual, expected):
    return (np.asarray(actual) & expected).sum() / (np.asarray(actual) | expected).sum()


def list_stretching_boxes(count):
    return [Box.from_centre(90 + 6 * i, 120 - 2 * i, 30 * 1.1**i, 60 / 1.07**i) for i in range(count)]


def assert_follows_stretching_target(frame_count):
    first, *boxes = list_stretching_boxes(frame_count)
    tracker = start_tracker("eco-sam", draw_ellipse(first)[0], first)
    for box in boxes:
        image, expected_mask = draw_ellipse(box)
        result = tracker.update(image)
        assert result.state == "tracked"
        assert measure_iou(result.box, box) > 0.8
        assert measure_mask_iou(result.mask, expected_mask) > 0.88
    return tracker


def test_the_box_and_the_mask_follow_a_stretching_target(sam_calls):
    tracker = assert_follows_stretching_target(14)
    inspection = tracker.inspect()
    assert inspection.mask_patch.shape[:2] == inspection.mask_probability.shape
    assert (inspection.mask_patch[inspection.mask_probability > 0.999, 2] > 200).all()
    assert inspection.response is not None


def test_a_rigid_target_keeps_the_users_box_to_a_fraction_of_a_pixel(sam_calls):
    image, _ = draw_ellipse(Box(130, 95, 40, 40))
    box = Box(127, 89, 52, 52)
    tracker = start_tracker("eco-sam", image, box)
    for dx, dy in np.outer(range(1, 8), (0.7, -0.4)):
        result = tracker.update(shift_image(image, dx, dy))
        assert measure_distance(result.box, box.translate_by(dx, dy)) < 0.5
        assert result.box[2:] == pytest.approx(box[2:], rel=0.03)


def test_an_absent_target_is_lost_and_is_found_again_elsewhere(sam_calls):
    box, later_box = Box(40, 60, 36, 30), Box(230, 150, 36, 30)
    tracker = start_tracker("eco-sam", draw_ellipse(box)[0], box)
    for _ in range(3):
        tracker.update(draw_ellipse(box)[0])
    for _ in range(3):
        result = tracker.update(BACKGROUND)
        assert (result.state, result.mask) == ("lost", None)
    image, expected_mask = draw_ellipse(later_box)
    results = [tracker.update(image) for _ in range(10)]
    assert results[-1].state == "tracked"
    assert measure_mask_iou(results[-1].mask, expected_mask) > 0.85


def test_the_filters_carry_the_mask_between_segmentations(sam_calls):
    boxes = [Box(60 + 3 * i, 95, 44, 36) for i in range(13)]
    tracker = start_tracker("eco-sam", draw_ellipse(boxes[0])[0], boxes[0], segment_interval=4)
    sam_calls.clear()
    for box in boxes[1:]:
        image, expected_mask = draw_ellipse(box)
        assert measure_mask_iou(tracker.update(image).mask, expected_mask) > 0.85
    assert sam_calls.count(TrackingNetwork) == 3


def test_a_pickled_tracker_continues_identically(sam_calls):
    tracker = assert_follows_stretching_target(4)
    copy = pickle.loads(pickle.dumps(tracker))
    for box in list_stretching_boxes(7)[4:]:
        expected, actual = (each.update(draw_ellipse(box)[0]) for each in (tracker, copy))
        assert actual.box == expected.box
        assert np.array_equal(actual.mask, expected.mask)


def test_a_given_mask_is_the_first_result_and_a_blank_box_is_its_own_mask(sam_calls):
    box = Box(100, 80, 40, 30)
    mask = fill_box(Box(105, 85, 20, 20), SIZE)
    assert create("eco-sam").init(draw_ellipse(box)[0], box, mask).mask is mask
    assert create("eco-sam").init(BACKGROUND, box).mask.box == box
    with pytest.raises(ValueError, match="Mask of an image of this size"):
        create("eco-sam").init(BACKGROUND, box, fill_box(box, (200, 200)))


@pytest.mark.parametrize("box", [(5, 5, 500, 10), (100.5, 80.2, 2, 2), (-20, -15, 40, 40), (0, 0, *SIZE)])
def test_odd_boxes_stay_finite(sam_calls, box):
    tracker = start_tracker("eco-sam", BACKGROUND[..., 0], box)
    assert np.isfinite([tracker.update(BACKGROUND[..., 0]).box for _ in range(2)]).all()


def test_a_group_keeps_two_equal_targets_apart(sam_calls):
    def list_boxes(index):
        return [Box(60 + 3 * index, 60, 36, 30), Box(75 + 3 * index, 100, 36, 30)]

    def draw_frame(index):
        first, second = list_boxes(index)
        return draw_ellipse(second, draw_ellipse(first)[0])[0]

    group = MultiTracker("eco-sam")
    for box in list_boxes(0):
        group.add(draw_frame(0), box)
    for index in range(1, 6):
        for result, box in zip(group.update(draw_frame(index)).values(), list_boxes(index), strict=True):
            assert measure_iou(result.mask.box, box) > 0.8


def test_the_memory_keeps_trusted_latest_and_spaced_entries():
    def create_entry(number):
        return MemoryEntry(np.full((1, 1), number), np.zeros(1))

    memory = SamMemory(create_entry(0), spacing=4)
    assert memory.create_inputs()[0].ravel().tolist() == [0] * ENTRY_COUNT
    memory.add_trusted_entry(create_entry(-1))
    for number in range(1, 103):
        memory.add_entry(create_entry(number))
    tokens, _, ages = memory.create_inputs()
    assert tokens.ravel().tolist() == [102, 100, 96, 92, 0, -1]
    assert ages.tolist() == [[1, 2, 3, 4, 0, 0]]


def test_clicks_add_and_remove_parts(sam_calls):
    image, red_mask = draw_ellipse(Box(100, 80, 40, 40))
    image, blue_mask = draw_ellipse(Box(141, 80, 40, 40), image, BLUE)
    selector = ObjectSelector()
    clicks = [Click(120, 100), Click(160, 100), Click(120, 100, is_inside=False)]
    for count, expected in enumerate([red_mask, red_mask | blue_mask, blue_mask], 1):
        assert measure_mask_iou(selector.select_object(image, clicks[:count]), expected) > 0.9
    assert selector.select_object(BACKGROUND, clicks[:1]) is None
    for bad_clicks, cause in [
        (clicks[2:], "click inside"),
        ([(400, 3)], "outside the 320x240"),
        (clicks * 30, "limit"),
    ]:
        with pytest.raises(ValueError, match=cause):
            selector.select_object(image, bad_clicks)


def test_a_bad_checkpoint_or_crop_size_names_its_cause(tmp_path):
    with pytest.raises(ValueError, match="multiple of 32"):
        create("eco-sam", crop_size=250)
    with pytest.raises(WeightsUnavailable, match=r"model\.safetensors: No such file"):
        ObjectSelector(str(tmp_path))


@pytest.mark.slow
def test_sam_follows_a_stretching_target_and_answers_a_click():
    assert_follows_stretching_target(8)
    image, expected_mask = draw_ellipse(Box(200, 60, 30, 22))
    assert measure_mask_iou(ObjectSelector().select_object(image, [Click(215, 70)]), expected_mask) > 0.85


@pytest.mark.slow
def test_the_modules_match_the_librarys_video_interface():
    import torch
    from transformers import Sam2VideoInferenceSession

    from dcftrack.trackers.progress import ignore_progress
    from dcftrack.trackers.sam import modules

    model = modules.load_model(DEFAULT_CHECKPOINT, None, 224, ignore_progress)
    prompt_module = modules.PromptModule(model)
    boxes = list_stretching_boxes(2)
    patches = torch.from_numpy(np.array([draw_ellipse(box)[0][:224, :224] for box in boxes]))
    x, y, w, h = boxes[0]
    points, labels = torch.tensor([[[x, y], [x + w, y + h]]]), torch.tensor([[2, 3]])

    session = Sam2VideoInferenceSession(video_height=224, video_width=224, dtype=torch.float32)
    inputs = {"point_coords": points[None], "point_labels": labels[None]}
    session.add_point_inputs(session.obj_id_to_idx(1), 0, inputs)
    session.obj_with_new_inputs = [1]
    pixels = (patches.flip(3).permute(0, 3, 1, 2) - prompt_module.mean) / prompt_module.deviation
    with torch.no_grad():
        # The tracking module gives a trusted entry's pointer the age that the library does at this index.
        frames = zip((0, model.num_maskmem), pixels, strict=True)
        expected = [model(session, index, frame).pred_masks[0, 0] for index, frame in frames]
        logits, _, pointers, _, features = prompt_module(patches[:1], points, labels)
        assert logits[0, 0].numpy() == pytest.approx(expected[0].numpy(), abs=1e-3)
        mask = torch.nn.functional.interpolate(logits[:, :1], 224, mode="bilinear")[:, 0] > 0
        (tokens,) = modules.MemoryModule(model)(features, mask.float())
        memory = SamMemory(MemoryEntry(tokens[0].numpy(), pointers[0, 0].numpy()), spacing=1)
        # A batch of two shows that no axis mixes the targets.
        memory_inputs = (torch.from_numpy(each.repeat(2, axis=0)) for each in memory.create_inputs())
        logits, ious, *_ = modules.TrackingModule(model)(patches, *memory_inputs)
    # The library stores its memory as bfloat16, so the logits differ slightly.
    assert logits[1, ious[1].argmax()].numpy() == pytest.approx(expected[1].numpy(), abs=0.05)
