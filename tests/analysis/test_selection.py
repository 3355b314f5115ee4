import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull, Delaunay

from crcdash.analysis.choosing import best_weighted, knee, reach_of_weights
from crcdash.analysis.selection import Range, Region, Selection


@given(st.integers(0, 200), st.booleans())
def test_a_region_holds_what_scipy_finds_inside_its_hull(seed, log):
    rng = np.random.default_rng(seed)
    cloud, points = rng.random((9, 2)), rng.random((200, 2))
    corners = cloud[ConvexHull(cloud).vertices]
    scale = (lambda values: 10 ** (8 * values)) if log else (lambda values: values)
    region = Region((("x", "y"),), *map(tuple, scale(corners).T), log)
    found = region.holds(pd.DataFrame(scale(points), columns=["x", "y"]))
    assert (found == (Delaunay(cloud).find_simplex(points) >= 0)).all()


def test_rules_narrow_but_ranges_on_one_column_widen():
    table = pd.DataFrame(
        {"a": [1.0, 2, 3, np.nan], "criterion": ["sse", "sse", "poisson", "sse"], "replication": 1}
    )
    ends = Range("a", 0, 1), Range("a", 3, 4)
    assert Selection(ranges=ends).of(table).index.tolist() == [0, 2]
    assert Selection("sse", 1, ends).of(table).index.tolist() == [0]
    assert Selection(ranges=ends, ids=(1, 2)).of(table).index.tolist() == [2]


@given(st.floats(1e-3, 1e3))
def test_the_knee_of_a_symmetric_front_is_its_middle_whatever_the_units(unit):
    angles = np.linspace(0, np.pi / 2, 41)
    front = np.column_stack([unit * (1 - np.cos(angles)) ** 2, (1 - np.sin(angles)) ** 2])
    assert knee(np.vstack([front, [[9 * unit, 1.0]]])) == 20


def test_weights_reach_only_the_ends_of_a_concave_front():
    angles = np.linspace(0, np.pi / 2, 30)
    front = np.column_stack([np.cos(angles), np.sin(angles)])
    assert reach_of_weights(front) == (2, 30)
    assert front[best_weighted(front, np.array([5.0, 1.0]))] == pytest.approx([0, 1])
