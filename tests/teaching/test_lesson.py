import numpy as np
import pytest

from crcdash.models.colorectal.parameters import DEFAULTS
from crcdash.teaching import lesson
from crcdash.teaching.playground import GONE, MODEL, lives, repeated_runs


def test_single_lives_add_up_to_the_models_prevalence_and_nobody_comes_back():
    states = lives(DEFAULTS, 1500, seed=1)
    counted = states[:, 55:80][states[:, 55:80] != GONE]
    assert 100 * np.mean(counted == 1) == pytest.approx(
        MODEL.expected(DEFAULTS[None])[0, 0], rel=0.12
    )
    assert (np.diff((states == GONE).astype(int), axis=1) >= 0).all()


def test_64_times_the_people_leave_an_eighth_of_the_noise():
    deviations = repeated_runs(DEFAULTS, 60, seed=1)[..., 0].std(axis=1)
    assert deviations[0] / deviations[-1] == pytest.approx(8, rel=0.35)


def test_the_process_passes_through_its_observations_and_learns_the_curve():
    observed = [15, 55]
    for _ in range(5):
        observed.append(lesson.learnt_slice(observed).most_uncertain)
    learnt = lesson.learnt_slice(observed)
    np.testing.assert_allclose(learnt.mean[observed], learnt.truth[observed], rtol=1e-3)
    np.testing.assert_allclose(learnt.mean, learnt.truth, rtol=0.08)
    assert ((learnt.low <= learnt.truth) & (learnt.truth <= learnt.high)).all()


def test_the_replayed_search_improves_and_its_leaders_are_undominated():
    first, last = lesson.replay()[0], lesson.replay()[-1]
    assert last.hypervolumes[-1] > first.hypervolumes[-1]
    undominated = [
        not lesson.dominance(lesson.misses_at(0), row)[0].any() for row in range(len(first.ranks))
    ]
    assert undominated == (first.ranks == 0).tolist()
