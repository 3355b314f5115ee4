import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear
from scipy.spatial.distance import pdist

from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.optimize.correction import correct
from crcdash.optimize.diversity import distinct, farthest_first
from crcdash.optimize.evaluators import SampledEvaluator, SmoothEvaluator
from crcdash.optimize.newton import newton_steps

RATES = np.array([[1.0, 0.5, -0.3, 0.2], [-0.4, 1.2, 0.6, 0.0]])


def model(genes):
    return np.exp(genes @ RATES.T + 0.3 * np.sin(3 * genes[:, :2]))


def aim_at(values, tolerance=0.01):
    values = np.array(values)
    margin = tolerance * np.abs(values)
    return AcceptanceRegion(values, values - margin, values + margin, np.ones(len(values), bool))


def starts(count):
    return np.random.default_rng(0).random((count, 4))


@given(st.integers(0, 500))
def test_a_free_step_is_the_pseudo_inverse_step(seed):
    rng = np.random.default_rng(seed)
    slopes, residuals = rng.normal(size=(1, 3, 9)), 0.05 * rng.normal(size=(1, 3))
    moved = newton_steps(np.full((1, 9), 0.5), residuals, slopes, np.array([1.0]))
    np.testing.assert_allclose(moved[0] - 0.5, -np.linalg.pinv(slopes[0]) @ residuals[0], atol=1e-8)


def test_other_genes_make_up_for_one_at_its_bound():
    moved = newton_steps(
        np.array([[0.95, 0.2]]), np.array([[-0.4]]), np.ones((1, 1, 2)), np.array([1.0])
    )
    np.testing.assert_allclose(moved, [[1, 0.55]])


def test_a_step_keeps_to_its_radius_even_with_no_slope():
    slopes = np.array([[[1.0, 2.0]], [[0.0, 0.0]]])
    moved = newton_steps(np.full((2, 2), 0.5), np.full((2, 1), 9.0), slopes, np.full(2, 0.1))
    assert 0.05 < np.linalg.norm(moved[0] - 0.5) <= 0.1
    assert moved[1].tolist() == [0.5, 0.5]


def test_corrected_sets_meet_the_aim_and_every_simulation_is_counted():
    evaluated = []
    evaluator = SmoothEvaluator(lambda genes: evaluated.append(len(genes)) or model(genes))
    region = aim_at(model(np.array([[0.3, 0.6, 0.5, 0.5]]))[0])
    found = correct(evaluator, region, starts(40))
    assert found.was_judged.all()
    assert (np.abs(model(found.genes) / region.values - 1) <= 0.01).all()
    assert ((found.genes >= 0) & (found.genes <= 1)).all()
    assert found.simulations.sum() == sum(evaluated) <= 40 * evaluator.max_simulations(4)


def test_an_aim_out_of_reach_ends_at_the_bounded_least_squares_compromise():
    far = AcceptanceRegion(
        np.array([-3.0, -0.2]), np.array([-3.1, -0.3]), np.array([-2.9, -0.1]), np.ones(2, bool)
    )
    found = correct(SmoothEvaluator(lambda genes: genes @ RATES.T), far, starts(10))
    best = lsq_linear(RATES, far.values, bounds=(0, 1))
    assert not found.was_judged.any()
    np.testing.assert_allclose(
        np.linalg.norm(found.outputs - far.values, axis=1), np.linalg.norm(best.fun), rtol=0.02
    )


def noisy(log):
    def simulate(genes, streams):
        log.append((genes, streams))
        return model(genes) * [np.random.default_rng(s).normal(1, 0.02, 2) for s in streams]

    return simulate


def test_a_noisy_model_is_corrected_despite_a_biased_surrogate_and_judged_on_fresh_seeds():
    log, region = [], aim_at(model(np.array([[0.3, 0.6, 0.5, 0.5]]))[0], tolerance=0.015)
    biased = SmoothEvaluator(lambda genes: 1.2 * model(genes) ** 0.8)
    evaluator = SampledEvaluator(noisy(log), biased, repeats=8, deviations=0.02 * region.values)
    found = correct(evaluator, region, starts(60), seed=[1])
    verified = found.was_judged & region.is_met(found.outputs)
    assert verified.sum() >= 30
    assert (
        np.mean(np.abs(model(found.genes[verified]) / region.values - 1).max(axis=1) < 0.03) > 0.95
    )

    streams = np.concatenate([used for _, used in log])
    assert len(set(streams)) == len(streams) == found.simulations.sum()
    verdict_runs = noisy([])(*log[-1]).reshape(-1, 8, 2)
    np.testing.assert_allclose(found.outputs[found.was_judged], verdict_runs.mean(axis=1))


def test_limits_widen_to_their_margins_and_never_narrow():
    widened = aim_at([100.0, 100.0]).allowing(np.array([0.2, 4.0]))
    assert (widened.low.tolist(), widened.high.tolist()) == ([99, 96], [101, 104])
    assert not widened.is_met(np.array([100, np.nan]))


def test_farthest_first_takes_one_from_each_family():
    families = np.repeat([[0.1, 0.1], [0.9, 0.1], [0.5, 0.9]], 20, axis=0)
    genes = families + 0.01 * np.random.default_rng(0).normal(size=families.shape)
    assert sorted(farthest_first(genes, 10, least_gap=0.1) // 20) == [0, 1, 2]


@given(st.integers(0, 100))
def test_distinct_rows_differ_by_over_five_percent(seed):
    quantities = np.random.default_rng(seed).uniform(1, 1.3, (40, 2))
    kept = distinct(np.log(quantities))
    assert 1 < len(kept) < 40
    assert pdist(np.log(quantities[kept]), "chebyshev").min() > np.log(1.05)
