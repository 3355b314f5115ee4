import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from moocore import is_nondominated

from crcdash.analysis.bands import band_of
from crcdash.analysis.errors import closeness, worst_errors
from crcdash.analysis.fronts import evenly_thinned, frontier


@given(st.integers(1, 200))
def test_bands_are_numpy_quantiles(curves):
    values = np.random.default_rng(curves).normal(size=(curves, 3))
    expected = np.quantile(values, [0.025, 0.25, 0.5, 0.75, 0.975], axis=0)
    np.testing.assert_allclose(list(vars(band_of(values)).values()), expected, atol=1e-12)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1))
def test_the_frontier_is_the_undominated_points_in_order(points):
    points = np.array(points, dtype=float)
    assert points[frontier(*points.T)].tolist() == sorted(points[is_nondominated(points)].tolist())


def test_thinning_keeps_both_ends():
    assert evenly_thinned(np.arange(101.0), 5).tolist() == [0, 25, 50, 75, 100]


def test_closeness_judges_each_set_by_its_worst_target():
    found = closeness(
        worst_errors(np.array([[10.1, 2], [10, 2.2], [5, 2], [np.nan, 2]]), np.array([10.0, 2]))
    )
    assert list(vars(found).values()) == pytest.approx([3, 1 / 3, 0.1, 0.01])
