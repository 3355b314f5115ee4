import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from crcdash.analysis.comparison import (
    COLUMNS,
    compare,
    distances,
    permutation_test,
    pooled_test,
    relabellings,
    smallest_p,
)

samples = st.lists(st.integers(0, 12), min_size=1, max_size=30).map(np.array)


def fronts(rng, count, shift=0.0):
    """Each replication is a tight family round a centre of its own."""
    return [rng.normal(shift, 1, (1, 1)) + rng.normal(0, 0.5, (200, 1)) for _ in range(count)]


@given(samples, samples)
def test_distances_are_scipys_even_with_ties(one, other):
    expected = np.abs(
        stats.ecdf(one).cdf.evaluate(range(13)) - stats.ecdf(other).cdf.evaluate(range(13))
    ).max()
    assert distances([one, other])[0, 1] == pytest.approx(expected)


def test_the_pooled_test_is_scipys_for_large_samples():
    one, other = np.random.default_rng(0).normal([[0], [0.05]], 1, (2, 4000))
    expected = stats.ks_2samp(one, other)
    assert pooled_test([one], [other]) == pytest.approx(
        (expected.statistic, expected.pvalue), rel=0.03
    )


def test_the_permutation_test_is_scipys():
    rng = np.random.default_rng(1)
    matrix = distances([front[:, 0] for front in fronts(rng, 5) + fronts(rng, 5, shift=1)])
    expected = stats.permutation_test(
        (np.arange(5), np.arange(5, 10)),
        lambda a, b: matrix[np.ix_(a, b)].mean(),
        alternative="greater",
    )
    between, within, p = permutation_test(matrix)
    assert (between, p) == pytest.approx((expected.statistic, expected.pvalue))
    assert within == pytest.approx((matrix[:5, :5].sum() + matrix[5:, 5:].sum()) / 40)


def test_relatives_fool_the_pooled_test_but_not_the_permutation_test():
    rng = np.random.default_rng(2)
    rows = np.array([compare(fronts(rng, 6), fronts(rng, 6))[1] for _ in range(100)])
    alarms = dict(zip(COLUMNS, (rows < 0.05).mean(axis=0), strict=True))
    assert alarms["permutation_p"] <= 0.1
    assert min(alarms["pooled_p"], alarms["control_p"]) > 0.9
    shifted = compare(fronts(rng, 6), fronts(rng, 6, shift=6))
    assert shifted[0, COLUMNS.index("permutation_p")] == smallest_p(6)


def test_many_replications_are_sampled_and_one_has_no_test():
    assert relabellings(12).shape == (10_000, 24)
    assert (relabellings(12).sum(axis=1) == 12).all()
    rng = np.random.default_rng(3)
    assert np.isnan(compare(fronts(rng, 1), fronts(rng, 1))[1]).tolist() == [0, 1, 1, 0, 0, 1]
