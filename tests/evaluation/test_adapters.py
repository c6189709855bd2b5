import re
import subprocess
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from got10k.experiments import ExperimentGOT10k
from PIL import Image
from trax import FileImage, Rectangle, TraxException
from trax.client import Client

from dcftrack.app.adapters.got10k import Got10kTracker
from dcftrack.trackers import create
from support.commands import DCFTRACK_COMMAND

ONE_BASED_OFFSET = (1, 1, 0, 0)


def track_with_api(paths, box):
    tracker = create("eco-hc")
    first_image, *later_images = map(cv2.imread, paths)
    return [tracker.init(first_image, box), *map(tracker.update, later_images)]


def test_got10k_experiment_boxes_match_api(tmp_path, ground_truth, save_images):
    paths = save_images(tmp_path / "val" / "clip")
    np.savetxt(tmp_path / "val/clip/groundtruth.txt", ground_truth + ONE_BASED_OFFSET, delimiter=",")
    (tmp_path / "val/list.txt").write_text("clip\n")
    ExperimentGOT10k(str(tmp_path), "val", str(tmp_path / "results")).run(Got10kTracker("eco-hc"))
    boxes = np.loadtxt(tmp_path / "results/GOT-10k/dcftrack-eco-hc/clip/clip_001.txt", delimiter=",")
    np.testing.assert_allclose(
        boxes - ONE_BASED_OFFSET, [result.box for result in track_with_api(paths, ground_truth[0])], atol=0.02
    )


def test_got10k_tracker_accepts_grey_images(tmp_path, ground_truth, save_images):
    first_image, second_image, *_ = (Image.open(path).convert("L") for path in save_images(tmp_path / "clip"))
    tracker = Got10kTracker("eco-hc")
    tracker.init(first_image, ground_truth[0] + ONE_BASED_OFFSET)
    np.testing.assert_allclose(tracker.update(second_image), ground_truth[1] + ONE_BASED_OFFSET, atol=1)


def test_got10k_names_are_portable_and_distinct(monkeypatch):
    monkeypatch.setattr("dcftrack.app.adapters.got10k.create", lambda *_, **__: None)
    values = ["C:\\w\\a", "C:/w/a", "C__w_a", "c__w_a", "a?", "a*", "a", "a.", "x" * 300, "x" * 301]
    names = [Got10kTracker("cfnet", weights=value).name for value in values]
    assert all(re.fullmatch(r"[\w.=~-]{1,100}\w", name) for name in names)
    assert len({name.casefold() for name in names}) == len(values)
    assert Got10kTracker("kcf", learning_rate=0.05).name == "dcftrack-kcf-learning_rate=0.05"


@contextmanager
def connect_trax_client():
    command = [*DCFTRACK_COMMAND, "trax", "--tracker", "eco-hc"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Client((process.stdin.fileno(), process.stdout.fileno()), log=lambda _: None)


def create_trax_image(path):
    return {"color": FileImage.create(path)}


@pytest.mark.slow
def test_trax_results_match_api_before_and_after_reinitialisation(tmp_path, ground_truth, save_images):
    paths = save_images(tmp_path / "clip")
    with connect_trax_client() as client:
        for start_index, object_count in ((0, 2), (4, 1)):
            objects = [(Rectangle.create(*ground_truth[start_index]), {}) for _ in range(object_count)]
            replies = [client.initialize(create_trax_image(paths[start_index]), objects, {})[0]]
            replies += [client.frame(create_trax_image(path), {}, [])[0] for path in paths[start_index + 1 :]]
            for reply, result in zip(
                replies, track_with_api(paths[start_index:], ground_truth[start_index]), strict=True
            ):
                actual = [(*region.bounds(), float(properties["confidence"])) for region, properties in reply]
                np.testing.assert_allclose(
                    actual, [(*result.box, result.confidence)] * object_count, atol=1e-3
                )
        with pytest.raises(TraxException, match="does not exist"):
            client.frame(create_trax_image(str(tmp_path / "gone.jpg")), {}, [])
