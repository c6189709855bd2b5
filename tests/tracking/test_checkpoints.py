import pickle
from threading import Event

from dcftrack.app.model.target import Run
from dcftrack.app.tracking.checkpoints import CheckpointCache
from dcftrack.app.tracking.replay import Replayer
from dcftrack.app.tracking.runs import RunState, start_run
from support.sessions import FAST_TRACKER, get_box_at, make_clip, make_looping_path

PATH = make_looping_path(40)
CLIP = make_clip(PATH)
RUN = Run(FAST_TRACKER, 0, get_box_at(PATH, 0), 1, 1)


def ignore_progress(text, fraction):
    pass


def test_the_cache_stays_within_its_capacity_and_covers_the_run():
    state, tracker = start_run(RUN, CLIP.images[0], ignore_progress)
    pickled_tracker = pickle.dumps(tracker)
    capacity_bytes = 20 * len(pickled_tracker)
    cache = CheckpointCache(capacity_bytes)
    for update_count in range(0, 20_000, 100):
        cache.add_checkpoint(RunState(RUN, state.result, state.result, update_count), lambda: pickled_tracker)
    assert cache.size_bytes == capacity_bytes
    assert max(count - (cache.find_nearest(RUN, count) or 0) for count in range(0, 20_000, 50)) < 4000


def test_a_replay_starts_from_the_nearest_checkpoint_and_repeats_the_results():
    tracker = FAST_TRACKER.create()
    expected = [tracker.init(CLIP.images[0], RUN.box), *map(tracker.update, CLIP.images[1:])]
    read_indices = []

    def read_frame(index):
        read_indices.append(index)
        return CLIP.read(index)

    replayer = Replayer(read_frame, CheckpointCache(), ignore_progress)
    assert replayer.replay_run(RUN, 39, Event()).state.result == expected[39]
    read_indices.clear()
    assert replayer.replay_run(RUN, 23, Event()).state.result == expected[23]
    assert read_indices == [21, 22, 23]
