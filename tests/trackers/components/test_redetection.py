import numpy as np
import pytest

from dcftrack.trackers.long_term.distractors import DistractorConfig, DistractorTracker
from dcftrack.trackers.long_term.identity import IdentityCheck, IdentityConfig
from dcftrack.trackers.long_term.scanner import EXCLUSION_RADIUS, Scanner, TileSweep, find_best_cell
from dcftrack.trackers.long_term.search import Search, SearchConfig
from support.components import FIRST_BOX, RELATIVE_SIZE, create_candidate, draw_frame
from support.scenes import measure_distance

FAR_BOX = FIRST_BOX.translate_by(320, 130)
BOUNDS = draw_frame().bounds


@pytest.fixture(scope="module")
def scanner(shallow_filter):
    return Scanner(shallow_filter, RELATIVE_SIZE)


@pytest.mark.parametrize("seed", range(8))
def test_find_best_cell_agrees_with_a_masked_argmax(seed):
    random, positions = np.random.default_rng(seed), np.fft.fftfreq(32)
    scores, excluded = random.random((32, 32), np.float32), random.uniform(-0.6, 0.6, (seed, 2))
    max_offset, width, height = random.uniform(0.2, 0.5), *random.uniform(0.1, 0.3, 2)
    x, y = np.meshgrid(positions, positions)
    allowed = np.maximum(abs(x), abs(y)) <= max_offset
    for other_x, other_y in excluded:
        allowed &= (abs(x - other_x) >= EXCLUSION_RADIUS * width) | (
            abs(y - other_y) >= EXCLUSION_RADIUS * height
        )
    row, column = divmod(np.where(allowed, scores, -1).argmax(), 32)
    actual = find_best_cell(scores, positions, max_offset, excluded, width, height)
    assert actual == (row, column, scores[row, column])


def test_scanner_finds_the_target_off_centre_unless_it_is_excluded(scanner):
    frame, tile = draw_frame(FAR_BOX), FAR_BOX.translate_by(50, -40)
    proposal = scanner.scan_tile(frame, tile)
    assert measure_distance(proposal.box, FAR_BOX) < 5
    assert scanner.scan_tile(frame, tile, [FAR_BOX]).score < proposal.score / 2


def test_a_sweep_covers_the_frame_nearest_first_and_then_changes_size(scanner):
    sweep = TileSweep(scanner, BOUNDS, FIRST_BOX, (1.0, 2.0))
    tiles = sweep.take_tiles(1000)
    assert np.all(np.diff([measure_distance(tile, FIRST_BOX) for tile in tiles]) >= 0)
    points = np.random.default_rng(0).uniform(0, BOUNDS[2:], (200, 1, 2))
    assert np.abs(points - [tile.centre for tile in tiles]).max(axis=2).min(axis=1).max() <= 60
    assert sweep.take_tiles(1)[0].w == 80


def test_a_distractor_is_found_followed_and_dropped(scanner):
    tracker = DistractorTracker(DistractorConfig(), scanner, draw_frame(FIRST_BOX, FAR_BOX), FIRST_BOX)
    assert tracker.is_distractor(FAR_BOX) and not tracker.is_distractor(FIRST_BOX)
    for shift in (20, 40, 60):
        tracker.update_without_target(draw_frame(FAR_BOX.translate_by(shift, 0)))
    assert tracker.is_distractor(FAR_BOX.translate_by(60, 0)) and not tracker.is_distractor(FAR_BOX)
    tracker.update_without_target(draw_frame())
    assert tracker.boxes == []


def test_a_distractor_that_appears_later_is_found_while_the_target_is_tracked(scanner):
    tracker = DistractorTracker(DistractorConfig(), scanner, draw_frame(FIRST_BOX), FIRST_BOX)
    assert tracker.boxes == []
    frame = draw_frame(FIRST_BOX, FAR_BOX)
    for _ in range(150):
        tracker.update_with_target(frame, FIRST_BOX, may_scan=True)
    assert tracker.is_distractor(FAR_BOX)


def test_search_proposes_a_distant_target_within_one_pass(scanner):
    search, frame, distances = Search(SearchConfig(), scanner, BOUNDS, FIRST_BOX), draw_frame(FAR_BOX), []
    for _ in range(3):
        box = search.propose_box(frame, [], [], None)
        search.finish_step(box)
        distances.append(measure_distance(box, FAR_BOX))
    assert min(distances) < 5


def count_steps_until_accepted(candidate, current_score=None, current_similarity=0.1):
    """With a `current_score`, the target counts as seen in every step."""
    search = Search(SearchConfig(), None, BOUNDS, FIRST_BOX)
    for step in range(200):
        if current_score:
            search.steps_since_seen = 0
        if search.accept_candidate(candidate, current_score, current_similarity, expects_jump=False):
            return step
        search.finish_step(candidate.box)
    return None


def test_a_less_similar_candidate_needs_a_longer_absence():
    candidates = (
        create_candidate(FIRST_BOX.translate_by(100, 0), 1.2, value) for value in (0.8, 0.45, 0.3, 0.1)
    )
    steps = list(map(count_steps_until_accepted, candidates))
    assert steps[0] == 0 and np.all(np.diff(steps) > 3) and steps[-1] < 90


def test_a_distant_candidate_needs_a_higher_score():
    assert count_steps_until_accepted(create_candidate(FIRST_BOX.translate_by(50, 0), 0.68, None)) < 20
    assert count_steps_until_accepted(create_candidate(FAR_BOX, 0.68, None)) is None


def test_a_box_that_is_not_lost_is_replaced_only_by_a_more_similar_candidate():
    candidate = create_candidate(FIRST_BOX.translate_by(100, 0), 1.2, 0.35)
    assert count_steps_until_accepted(candidate, 0.6, current_similarity=0.35) is None
    assert count_steps_until_accepted(candidate, 0.6, current_similarity=0.15) == 0


@pytest.mark.parametrize(
    ("shift", "current_similarity", "steps", "rival_score", "expected"),
    [
        (10, 0.8, 0, 1.0, "accepted"),
        (320, 0.1, 0, 0.3, "accepted"),
        (320, 0.5, 0, 0.3, "rejected"),
        (320, 0.5, 40, 0.3, "accepted"),
        (60, 0.1, 0, 0.9, "ambiguous"),
        (320, 0.1, 10, 0.9, "rejected"),
        (320, 0.1, 60, 0.9, "ambiguous"),
    ],
)
def test_identity_check(scanner, shift, current_similarity, steps, rival_score, expected):
    distractors = DistractorTracker(DistractorConfig(), scanner, draw_frame(FIRST_BOX), FIRST_BOX)
    check, box = IdentityCheck(IdentityConfig(), scanner, distractors), FIRST_BOX.translate_by(shift, 0)

    def verify(rival_box):
        return create_candidate(rival_box, rival_score, 0.8 * rival_score)

    candidate = create_candidate(box, 1.0, 0.8)
    is_accepted = check.accept_jump(
        draw_frame(box), candidate, FIRST_BOX, current_similarity, steps, [], verify
    )
    assert (is_accepted, check.is_ambiguous) == (expected != "rejected", expected == "ambiguous")
