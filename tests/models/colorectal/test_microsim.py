import numpy as np
import pytest
from scipy import stats

from crcdash.arrays import row_streams
from crcdash.models.colorectal.exact import expected_shares
from crcdash.models.colorectal.microsim import simulate_counts
from crcdash.models.colorectal.parameters import DEFAULTS
from crcdash.models.colorectal.sampling import guide_table, locate, uniform_pair

CORNERS = {
    "default": np.ones(19),
    "all_half": np.full(19, 0.5),
    "all_double": np.full(19, 2.0),
    "most_disease": np.array([2, 2, 0.5, *[2] * 11, 0.5, 2, 2, 0.5, 0.5]),
    "ten_times": np.array([10, 1, 1, *[10] * 11, 1, 1, 10, 1, 1]),
    "no_adenomas": np.array([0.0, *[1] * 18]),
} | {f"corner_{i}": np.random.default_rng(i).choice([0.5, 2], 19) for i in range(6)}


@pytest.mark.parametrize("sex", ["male", "female"])
@pytest.mark.parametrize("corner", CORNERS)
def test_every_count_from_age_0_to_99_is_binomial_round_the_exact_share(corner, sex):
    cohort, sets = 300_000, (DEFAULTS * CORNERS[corner])[None]
    counts = simulate_counts(sets, row_streams([7], 1), cohort, sex, 0, 99)
    shares = expected_shares(sets, sex, 0, 99)
    tails = np.minimum(
        stats.binom.cdf(counts, cohort, shares), stats.binom.sf(counts - 1, cohort, shares)
    )
    assert tails.min() > 1e-3 / counts.size / 24


@pytest.mark.parametrize("ages", [(55, 79), (0, 19), (90, 99), (30, 93), (30, 94), (62, 62)])
def test_pooled_counts_are_unbiased_in_any_span(ages):
    repeats, cohort = 40, 40_000
    sets = np.tile(DEFAULTS * CORNERS["corner_1"], (repeats, 1))
    totals = simulate_counts(sets, row_streams([3], repeats), cohort, "male", *ages).sum(axis=1)
    expected = cohort * expected_shares(sets[:1], "male", *ages)[0].sum(axis=0)
    standard_error = np.maximum(totals.std(axis=0, ddof=1), np.sqrt(expected)) / np.sqrt(repeats)
    assert (np.abs(totals.mean(axis=0) - expected) < 4 * standard_error).all()


def test_people_are_independent_so_one_year_varies_binomially():
    repeats, cohort = 600, 2_000
    sets = np.tile(DEFAULTS, (repeats, 1))
    counts = simulate_counts(sets, row_streams([5], repeats), cohort, "male", 70, 70)[:, 0]
    shares = expected_shares(sets[:1], "male", 70, 70)[0, 0]
    np.testing.assert_allclose(counts.var(axis=0), cohort * shares * (1 - shares), rtol=0.2)


def test_a_set_depends_only_on_its_own_stream():
    sets = DEFAULTS * np.array([CORNERS["corner_0"], CORNERS["default"], CORNERS["default"]])
    streams = row_streams([1], 3)
    together = simulate_counts(sets, streams, 3000, "male", 55, 79)
    assert (simulate_counts(sets[1:2], streams[1:2], 3000, "male", 55, 79) == together[1]).all()
    assert (together[1] != together[2]).any()


def test_the_generator_is_splitmix64():
    first_output_for_seed_0 = 0xE220A8397B1DCDAF
    high, low = uniform_pair(np.uint64(0), 1)
    assert high * 2**24 == (first_output_for_seed_0 >> 40) | 1
    assert low * 2**24 == (first_output_for_seed_0 & 0xFFFFFF) | 1


def test_guided_search_agrees_with_binary_search():
    rng = np.random.default_rng(0)
    cumulative = np.cumsum(np.append(0, rng.random(300) ** 12))
    guide, values = guide_table(cumulative), rng.random(3000) * cumulative[-1]
    found = [locate(cumulative, guide, value) for value in values]
    assert found == np.searchsorted(cumulative, values, side="right").tolist()
