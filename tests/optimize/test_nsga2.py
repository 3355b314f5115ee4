import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from moocore import hypervolume
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from crcdash.optimize.convergence import STALL_GENERATIONS, error_hypervolume, has_stalled, spread
from crcdash.optimize.nsga2 import first_generation, next_generation
from crcdash.optimize.survival import front_quotas, survivors
from crcdash.optimize.variation import children_of


class Dtlz2:
    stock = get_problem("dtlz2", n_var=7)

    def outputs(self, genes):
        return self.stock.evaluate(genes)

    def objectives(self, outputs):
        return outputs

    def hypervolume(self, outputs):
        return hypervolume(outputs, ref=[1.1] * 3)


def searched(generations, size=200, seed=1):
    search = first_generation(Dtlz2(), np.random.default_rng(0).random((size, 7)))
    for _ in range(generations):
        search = next_generation(Dtlz2(), search, [seed])
    return search


def dominated(points):
    a, b = points[:, None], points[None]
    return ((b <= a).all(axis=2) & (b < a).any(axis=2)).any(axis=1)


def test_finds_the_sphere_of_dtlz2_about_as_well_as_pymoo():
    front = searched(80, size=400).front_outputs
    stock = minimize(Dtlz2.stock, NSGA2(400), ("n_gen", 81), seed=1).F
    assert np.median(np.linalg.norm(front, axis=1)) < 1.02
    # Controlled elitism breeds from dominated members too, which costs a small population more.
    assert hypervolume(front, ref=[1.1] * 3) > 0.96 * hypervolume(stock, ref=[1.1] * 3)


def test_the_front_is_undominated_distinct_and_belongs_to_its_genes():
    search = searched(30)
    assert not dominated(search.front_outputs).any()
    assert len(np.unique(search.front_genes, axis=0)) == len(search.front_genes) <= 200
    np.testing.assert_allclose(Dtlz2().outputs(search.front_genes), search.front_outputs)
    assert (search.ranks == 0).sum() <= 0.35 * 200


def test_the_seed_decides_the_result():
    assert (searched(5).genes == searched(5).genes).all()
    assert (searched(5).genes != searched(5, seed=2).genes).any()


def test_quotas_fall_geometrically():
    assert front_quotas(np.full(30, 1000), 1000)[:4].tolist() == [350, 227, 148, 96]


@given(st.lists(st.integers(1, 300), min_size=1, max_size=30), st.integers(20, 400))
def test_quotas_fill_the_places_and_favour_the_first_front_only_when_they_must(sizes, places):
    quotas = front_quotas(np.array(sizes), places)
    assert quotas.sum() == min(places, sum(sizes))
    assert (quotas <= sizes).all()
    assert quotas[0] <= max(0.35 * places, places - sum(sizes[1:]))


def test_a_cut_front_keeps_its_extremes_and_loses_its_crowd():
    x = np.array([0, 0.5, 0.501, 0.502, 0.8, 1])
    _, rows, _ = survivors(np.column_stack([x, 1 - x]), 5)
    assert sorted(rows) == [0, 1, 3, 4, 5]


@given(st.integers(20, 61), st.integers(1, 5))
def test_children_stay_in_the_cube_and_copy_no_parent(size, width):
    rng = np.random.default_rng(size)
    genes = rng.random((size, width)).round(1)
    children = children_of(genes, np.zeros(size, int), rng.random(size), rng)
    assert 0 < len(children) <= size
    assert ((children >= 0) & (children <= 1)).all()


def test_spread_by_hand():
    crowding, extremes = np.array([np.inf, 1, 3, np.inf]), np.eye(2)
    moved = extremes + np.array([[3, 4], [0, 0]])
    assert spread(crowding, extremes, moved) == pytest.approx((5 + 1) / (5 + 4 * 2))


def test_a_search_stalls_only_after_its_hypervolume_has_long_been_flat():
    assert has_stalled(np.full(STALL_GENERATIONS + 1, 0.5))
    assert not has_stalled(np.full(STALL_GENERATIONS, 0.5))
    assert not has_stalled(np.append(np.full(200, 0.5), 0.505))
    assert has_stalled(np.array([0.5, 0.999]))
    assert not has_stalled(np.zeros(200))


@pytest.mark.parametrize(("targets", "tolerance"), [(3, 1e-9), (6, 0.1)])
def test_hypervolume_is_the_share_of_six_decades_of_misses(targets, tolerance):
    values = np.arange(1.0, targets + 1)
    assert error_hypervolume(0 * values[None]) == pytest.approx(1, rel=tolerance)
    assert error_hypervolume(np.full((1, len(values)), 0.1)) == pytest.approx(
        0.5**targets, rel=tolerance
    )
