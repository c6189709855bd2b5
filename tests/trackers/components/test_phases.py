"""The long-term tracker's transition function, as a table."""

import itertools

import pytest

from dcftrack.trackers.long_term.phases import (
    Evidence,
    PhaseConfig,
    PhaseState,
    TrackPhase,
    advance_phase,
    is_search_due,
)

TRACKING, WEAK, DRIFTING, CONFIRMING, LOST, OUT_OF_VIEW = TrackPhase
CONFIG = PhaseConfig()

STRONG = Evidence(normalised_score=1.0, score_ratio=1.0, verification_score=1.0)
FAIR = Evidence(0.6, 0.7, 0.7)
LOW = Evidence(0.1, 0.4, 0.4)
ABSENT = Evidence(-0.2, 0.1, 0.1)
MISMATCHED = Evidence(1.0, 1.0, 0.6, is_drifting=True)

TRANSITIONS = {
    "a strong peak": ((TRACKING,), STRONG, (TRACKING,)),
    "a low peak": ((TRACKING,), LOW, (WEAK,)),
    "no peak": ((TRACKING,), ABSENT, (LOST,)),
    "no peak at the border": ((TRACKING,), ABSENT._replace(is_leaving_image=True), (OUT_OF_VIEW,)),
    "a strong peak at the border": ((TRACKING,), STRONG._replace(is_leaving_image=True), (TRACKING,)),
    "a jump to a distractor": ((TRACKING,), STRONG._replace(has_jumped_to_distractor=True), (LOST,)),
    "drift alone starts no search": ((TRACKING,), MISMATCHED, (TRACKING,)),
    "a weak peak recovers": ((WEAK,), FAIR, (TRACKING,)),
    "a weak peak recovers on another object": ((WEAK,), MISMATCHED, (DRIFTING, 0, 1)),
    "drift continues": ((DRIFTING, 0, 4), MISMATCHED, (DRIFTING, 0, 5)),
    "drift ends": ((DRIFTING, 0, 4), STRONG, (TRACKING,)),
    "a low peak does not end a loss": ((LOST,), LOW, (LOST,)),
    "a fair peak ends a loss": ((LOST,), FAIR, (TRACKING,)),
    "a poor match does not end a loss": ((LOST,), MISMATCHED._replace(verification_score=0.5), (LOST, 0, 1)),
    "the target returns into view": ((OUT_OF_VIEW,), FAIR, (TRACKING,)),
    "the search succeeds": ((LOST,), ABSENT._replace(has_accepted_candidate=True), (CONFIRMING, 30)),
    "a candidate lasts": ((CONFIRMING, 30), FAIR, (CONFIRMING, 29)),
    "a candidate scores as usual": ((CONFIRMING, 30), STRONG, (TRACKING,)),
    "a mismatched candidate stays unconfirmed": ((CONFIRMING, 30), MISMATCHED, (CONFIRMING, 29, 1)),
    "a candidate has lasted long enough": ((CONFIRMING, 1), FAIR, (TRACKING,)),
    "a candidate disappears": ((CONFIRMING, 30), ABSENT, (LOST, 29)),
}


@pytest.mark.parametrize(("state", "evidence", "expected"), TRANSITIONS.values(), ids=TRANSITIONS)
def test_advance_phase(state, evidence, expected):
    assert advance_phase(PhaseState(*state), evidence, CONFIG) == PhaseState(*expected)


@pytest.mark.parametrize("phase", TrackPhase)
def test_every_phase_follows_clear_evidence(phase):
    for counters in itertools.product((0, 1, 30), repeat=2):
        state = PhaseState(phase, *counters)
        assert advance_phase(state, STRONG, CONFIG) == PhaseState(TRACKING)
        assert advance_phase(state, ABSENT, CONFIG).phase is LOST


def test_the_search_runs_in_every_frame_of_doubt_and_every_third_of_drift():
    due = {phase for phase in TrackPhase if is_search_due(PhaseState(phase, 0, 1), CONFIG)}
    assert due == {WEAK, CONFIRMING, LOST, OUT_OF_VIEW}
    assert [count for count in range(1, 8) if is_search_due(PhaseState(DRIFTING, 0, count), CONFIG)] == [3, 6]
