import numpy as np
import pytest
from got10k.datasets import UAV123

from dcftrack.app.evaluation import find_clips
from dcftrack.app.evaluation.ground_truth import find_first_annotated_index
from dcftrack.app.formats import FormatError
from support.videos import draw_squares, write_video

ONE_BASED_OFFSET = (1, 1, 0, 0)


def load_ground_truth(annotated_clip):
    clip, boxes = annotated_clip.open()
    clip.close()
    return boxes


def test_all_layouts_give_the_same_ground_truth(tmp_path, ground_truth, save_images):
    one_based_boxes = ground_truth + ONE_BASED_OFFSET
    frame_indices = np.arange(12)
    save_images(tmp_path / "LaSOT/cat/cat-1/img")
    np.savetxt(tmp_path / "LaSOT/cat/cat-1/groundtruth.txt", one_based_boxes, "%d", ",")
    np.savetxt(tmp_path / "LaSOT/cat/cat-1/full_occlusion.txt", [frame_indices == 3], "%d", ",")
    np.savetxt(tmp_path / "LaSOT/cat/cat-1/out_of_view.txt", [frame_indices == 7], "%d", ",")
    save_images(tmp_path / "OTB/Human4/img", 4)
    (tmp_path / "OTB/Human4/groundtruth_rect.1.txt").write_text("\n")
    np.savetxt(tmp_path / "OTB/Human4/groundtruth_rect.2.txt", one_based_boxes, "%d", "\t")
    save_images(tmp_path / "OTB/Jogging/img", 4)
    for number in (1, 2):
        np.savetxt(tmp_path / f"OTB/Jogging/groundtruth_rect.{number}.txt", one_based_boxes, "%d", " ")
    save_images(tmp_path / "vot/sequences/ball/color")
    x, y, w, h = ground_truth.T
    polygons = np.column_stack([x, y, x + w, y, x + w, y + h, x, y + h])
    np.savetxt(tmp_path / "vot/sequences/ball/groundtruth.txt", polygons, "%.2f", ",")
    (tmp_path / "vot/sequences/list.txt").write_text("ball\n")
    save_images(tmp_path / "val/GOT-10k_Val_000001")
    np.savetxt(tmp_path / "val/GOT-10k_Val_000001/groundtruth.txt", one_based_boxes, "%.4f", ",")
    np.savetxt(tmp_path / "val/GOT-10k_Val_000001/absence.label", frame_indices == 5, "%d")
    write_video(tmp_path / "ball.mp4", draw_squares(ground_truth[:, :2]))
    np.savetxt(tmp_path / "ball.txt", one_based_boxes, "%d", ",")

    clips = find_clips(tmp_path)
    expected_names = ["cat-1", "Human4", "Jogging.1", "Jogging.2", "ball", "GOT-10k_Val_000001", "ball (2)"]
    assert [clip.name for clip in clips] == expected_names
    absent_indices = {"cat-1": [3, 7], "GOT-10k_Val_000001": [5]}
    for clip in clips:
        expected = ground_truth.copy()
        expected[absent_indices.get(clip.name, [])] = np.nan
        np.testing.assert_array_equal(load_ground_truth(clip), expected)
    for path in ("ball.mp4", "ball.txt", "vot/sequences/ball"):
        assert [clip.name for clip in find_clips(tmp_path / path)] == ["ball"]


def test_absence_file_of_wrong_length_is_rejected(tmp_path, ground_truth):
    np.savetxt(tmp_path / "groundtruth.txt", ground_truth)
    (tmp_path / "out_of_view.txt").write_text("0,1,0")
    with pytest.raises(FormatError, match=r"out_of_view\.txt has 3 flags for 12 boxes"):
        find_clips(tmp_path)[0].open()


def test_only_known_otb_clips_may_have_fewer_boxes_than_frames(tmp_path, ground_truth, save_images):
    save_images(tmp_path / "Diving/img")
    np.savetxt(tmp_path / "Diving/groundtruth_rect.txt", ground_truth[:8] + ONE_BASED_OFFSET)
    np.testing.assert_array_equal(load_ground_truth(find_clips(tmp_path)[0]), ground_truth[:8])
    (tmp_path / "Diving").rename(tmp_path / "Custom")
    with pytest.raises(FormatError, match="has 8 boxes, but img has 12 frames"):
        find_clips(tmp_path)[0].open()


def test_uav123_parts_are_aligned_with_their_images(tmp_path, ground_truth, save_images):
    save_images(tmp_path / "data_seq/UAV123/car1", 6)
    (tmp_path / "anno/UAV123/att").mkdir(parents=True)
    (tmp_path / "anno/UAV123/att/car1_1.txt").write_text("1,0,0,0,0,0,0,0,0,0,0,1")
    (tmp_path / "anno/UAV20L").mkdir()
    frame_ranges = {"UAV123/car1_1": (0, 5), "UAV123/car1_2": (4, 9), "UAV20L/car1": (0, 12)}
    for name, (start, stop) in frame_ranges.items():
        np.savetxt(tmp_path / f"anno/{name}.txt", ground_truth[start:stop] + ONE_BASED_OFFSET, "%d", ",")

    clips = find_clips(tmp_path) + find_clips(tmp_path / "anno/UAV20L")
    assert [clip.name for clip in clips] == ["car1_1", "car1_2", "car1"]
    for clip, (start, stop) in zip(clips, frame_ranges.values(), strict=True):
        expected = ground_truth[:stop].copy()
        expected[:start] = np.nan
        np.testing.assert_array_equal(load_ground_truth(clip), expected)
    assert find_clips(tmp_path / "anno/UAV123/car1_2.txt") == [clips[1]]


def test_uav123_frame_ranges_match_got10k_toolkit(tmp_path):
    # The toolkit requires four entries in the root directory.
    for name in ("anno/UAV123", "data_seq/UAV123", "unused1", "unused2"):
        (tmp_path / name).mkdir(parents=True)
    metadata_by_name = UAV123(str(tmp_path)).seq_metas["UAV123"]
    for name, metadata in metadata_by_name.items():
        frame_count = metadata["end_frame"] - metadata["start_frame"] + 1
        (tmp_path / f"anno/UAV123/{name}.txt").write_text("1,1,9,9\n" * frame_count)
    actual = {
        clip.name: (clip.media_path.name, find_first_annotated_index(clip.box_file) + 1)
        for clip in find_clips(tmp_path)
    }
    assert len(actual) == 123
    assert actual == {
        name: (metadata["folder_name"], metadata["start_frame"])
        for name, metadata in metadata_by_name.items()
    }


@pytest.mark.slow
def test_real_clips_have_one_box_per_frame(shared_clips):
    annotated_clips = find_clips(shared_clips)
    assert len(annotated_clips) == len(list(shared_clips.glob("*.mp4")))
    for annotated_clip in annotated_clips:
        clip, boxes = annotated_clip.open()
        with clip:
            assert clip.truncation_message is None
            assert clip.notes == ()
            assert len(boxes) == len(clip)
