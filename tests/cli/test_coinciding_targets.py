import csv

import numpy as np

from support.commands import run_dcftrack
from support.videos import draw_merging_squares, write_video


def track_states(video, output, *boxes):
    arguments = [token for box in boxes for token in ("--box", box)]
    assert run_dcftrack("track", video, *arguments, "--tracker", "eco-hc", "-o", output).status == 0
    with output.open() as file:
        return np.reshape([row["state"] for row in csv.DictReader(file)], (-1, len(boxes)))


def test_two_targets_on_one_object_are_uncertain(tmp_path):
    video = write_video(tmp_path / "merge.mp4", draw_merging_squares())
    states = track_states(video, tmp_path / "rows.csv", "100,100,40,40", "175,100,40,40")
    assert (states[:10] == "tracked").all()
    assert (states[26:] == "uncertain").all()


def test_targets_that_start_on_one_object_stay_tracked(video, tmp_path):
    assert (track_states(video, tmp_path / "rows.csv", "30,40,40,40", "32,41,40,40") == "tracked").all()
