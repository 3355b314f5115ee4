import numpy as np
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.indicators.igd import IGD
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.reference_direction import das_dennis

from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.optimize.correction import correct
from crcdash.optimize.evaluators import SampledEvaluator, SmoothEvaluator
from crcdash.optimize.nsga2 import first_generation, next_generation

DTLZ2 = get_problem("dtlz2", n_var=12, n_obj=6)


class Sphere:
    def outputs(self, genes):
        return DTLZ2.evaluate(genes)

    def objectives(self, outputs):
        return outputs

    def hypervolume(self, outputs):
        return 0.5


def test_six_objectives_converge_as_well_as_in_pymoos_nsga3():
    directions = das_dennis(4, 6)
    search = first_generation(Sphere(), np.random.default_rng(0).random((len(directions) + 2, 12)))
    for _ in range(80):
        search = next_generation(Sphere(), search, [1])
    stock = minimize(DTLZ2, NSGA3(directions), ("n_gen", 81), seed=1)
    distance = IGD(DTLZ2.pareto_front(das_dennis(7, 6)))
    assert distance(search.front_outputs) < 1.05 * distance(stock.F)
    assert np.median(np.linalg.norm(search.front_outputs, axis=1)) < 1.05


def test_wide_limits_are_met_where_least_squares_would_miss_one():
    # Nine targets pull the least-squares answer to 0.32, but the tenth needs at least 0.4.
    values = np.array([0.3] * 9 + [0.55])
    region = AcceptanceRegion(
        values, values - 0.15, values + 0.15, np.ones(10, bool), loose=True, in_logs=False
    )
    found = correct(
        SmoothEvaluator(lambda genes: genes[:, :1].repeat(10, axis=1)),
        region,
        np.random.default_rng(0).random((40, 2)),
    )
    assert found.was_judged.any()
    assert (
        (found.genes[found.was_judged, 0] >= 0.4) & (found.genes[found.was_judged, 0] <= 0.45)
    ).all()


def test_steps_on_a_noiseless_model_make_up_for_wrong_slopes():
    values = np.array([0.6, -0.2])
    region = AcceptanceRegion(values, values - 1e-3, values + 1e-3, np.ones(2, bool), in_logs=False)
    truth, belief = np.array([[1, 0.4], [0.3, -1]]), np.array([[0.45, 0], [0, -2.5]])
    evaluator = SampledEvaluator(
        lambda genes, _: genes @ truth.T, SmoothEvaluator(lambda genes: genes @ belief.T), 1
    )
    assert correct(evaluator, region, np.random.default_rng(0).random((20, 2))).was_judged.all()


def test_noise_never_widens_a_hard_limit():
    region = AcceptanceRegion(
        np.ones(2), np.full(2, 0.9), np.full(2, 1.1), np.ones(2, bool), hard=np.array([True, False])
    )
    assert region.allowing(np.full(2, 1.0)).high.tolist() == [1.1, 2]
