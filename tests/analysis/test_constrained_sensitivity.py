from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import crcdash
from crcdash.analysis.constrained_sensitivity import effect_curves, sobol_indices
from crcdash.reporting.report import report_html
from crcdash.study.parameters import Box
from crcdash.surrogates.covariance import Correlation
from crcdash.surrogates.design import latin_hypercube
from crcdash.surrogates.ensemble import Surrogates
from crcdash.surrogates.failure_region import where_it_runs
from crcdash.surrogates.fit import GPSpec, fit_process
from crcdash.surrogates.transforms import Warp

SQUARE = Box(np.zeros(2), np.ones(2), np.zeros(2, bool))


def trained(fails, seed=1, box=SQUARE, outputs=1):
    """Surrogates of a + b / 2, from 100 sets."""
    inputs = latin_hypercube(100, len(box.low), np.random.default_rng(seed))
    failed, form = fails(inputs), GPSpec(Warp("none", 1.0), Correlation("matern32"))
    process = fit_process(inputs, np.where(failed, np.nan, inputs[:, 0] + inputs[:, 1] / 2), form)
    return Surrogates(box, inputs, (process,) * outputs, fit_process(inputs, 1.0 * failed, form))


@pytest.mark.parametrize("seed", range(1, 11))
def test_indices_cover_only_where_the_model_runs(seed):
    surrogates = trained(lambda x: x[:, 0] > 0.2, seed)
    found = sobol_indices(surrogates.predict, where_it_runs(surrogates), 2, 8192)
    assert found.total.ravel() == pytest.approx([0.138, 0.862], abs=0.06)
    assert found.first_order.ravel() == pytest.approx([0.138, 0.862], abs=0.06)


@pytest.mark.parametrize("rate", [0.05, 0.3, 0.7])
def test_failures_that_strike_anywhere_restrict_nothing(rate):
    for seed in range(1, 4):
        failed = np.random.default_rng([seed, 1]).random(100) < rate
        assert where_it_runs(trained(lambda _, failed=failed: failed, seed)) is None


def test_a_region_that_no_axis_shows_is_found():
    runs = where_it_runs(trained(lambda x: (x[:, 0] > 0.5) == (x[:, 1] > 0.5)))
    assert runs(np.array([[0.2, 0.8], [0.8, 0.8]])).tolist() == [True, False]


def test_indices_on_a_triangle_match_the_exact_ones():
    # With y = a, Var(y) is 1/18 and Var(E[y | b]) is 1/72. The second output is constant.
    found = sobol_indices(lambda x: x * [1, 0], lambda x: x.sum(axis=1) < 1, 2, 16384)
    assert found.first_order == pytest.approx(np.array([[1, 0], [0.25, 0]]), abs=0.03)
    assert found.total == pytest.approx(np.array([[0.75, 0], [0, 0]]), abs=0.03)
    assert 0.005 < found.total_margin[0, 0] < 0.03


def test_effect_curves_use_only_settings_that_run():
    shares, sums = effect_curves(
        lambda x: x.sum(axis=1, keepdims=True), lambda x: x.sum(axis=1) < 1, 2, 0
    )
    assert sums.max() < 1
    assert sums.mean(axis=0).ravel() == pytest.approx((1 + shares) / 2, abs=0.02)


def test_a_run_says_what_it_covers_and_draws_no_effect_where_the_model_fails():
    old = crcdash.load_run(Path(__file__).parents[1] / "service" / "format-2.npz")
    surrogates = trained(
        lambda x: np.abs(x[:, 0] - 0.5) < 0.2, box=old.bounds, outputs=len(old.outputs)
    )
    run = replace(old, surrogates=surrogates)
    assert run.sensitivity["share_of_priors"][0] == pytest.approx(0.6, abs=0.02)
    assert "cover only where the model runs: about 60%" in report_html(run)
    figure = run.plot_effect(run.parameter_names[0], run.outputs[0].key)
    left, right = (trace.x for trace in figure.data if "median" in (trace.name or ""))
    low, high = run.ends(run.parameters[0])
    assert left.max() < low + 0.31 * (high - low) < low + 0.69 * (high - low) < right.min()
