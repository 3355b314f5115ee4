from pathlib import Path

import numpy as np
import pytest

import crcdash
from crcdash.reporting.report import report_html
from crcdash.surrogates.diagnostics import diagnose
from crcdash.surrogates.fit import GPSpec, fit_process
from crcdash.surrogates.transforms import PercentLogit, Warp
from crcdash.surrogates.variance import predictive_deviation
from tests.stock import stock_regressor

INPUTS, QUERIES = np.split(np.random.default_rng(0).random((1150, 2)), [150])
PLAIN = Warp("none", 1.0)


def noisy(points):
    noise = np.random.default_rng(len(points)).normal(0, 0.1, len(points))
    return 5 + np.sin(4 * points[:, 0]) + points[:, 1] + noise


@pytest.mark.parametrize(
    ("transform", "sign", "tolerance"),
    [(PLAIN, 1, 1e-6), (Warp("log", -5.0), -1, 1e-6), (PercentLogit(1e-4), 1, 0.01)],
)
def test_standardised_errors_match_scikit_learn(transform, sign, tolerance):
    outputs, simulated, known = sign * noisy(INPUTS), sign * noisy(QUERIES), INPUTS[:, 0] < 0.8
    process = fit_process(INPUTS, np.where(known, outputs, np.nan), GPSpec(transform))
    stock = stock_regressor(process, INPUTS[known], outputs[known])
    mean, deviation = stock.predict(QUERIES / process.length_scales, return_std=True)
    mean += process.trend(QUERIES)
    deviation = np.sqrt(deviation**2 + transform.sampling_variance(transform.inverse(mean)))
    errors, _ = diagnose(process, INPUTS, QUERIES, simulated, (0, 1))
    expected = sign * (transform.forward(simulated) - mean) / deviation
    np.testing.assert_allclose(errors, expected, rtol=tolerance, atol=1e-6)


def test_a_sound_surrogate_covers_95_percent_and_rules_out_no_good_set():
    process = fit_process(INPUTS, noisy(INPUTS), GPSpec(PLAIN))
    simulated = np.where(np.arange(len(QUERIES)) < 100, np.nan, noisy(QUERIES))
    _, found = diagnose(process, INPUTS, QUERIES, simulated, (5.9, 6.1))
    assert found.coverage == pytest.approx(0.95, abs=0.03)
    assert found.rms_standardised_error == pytest.approx(1, abs=0.15)
    assert (found.sets, found.ruled_out) == (900, 0)
    assert found.sets_within_limits > 50


def test_a_surrogate_that_never_saw_a_jump_covers_too_few_and_rules_out_good_sets():
    seen, beyond = INPUTS[INPUTS[:, 1] < 0.7], QUERIES[:, 1] > 0.7
    process = fit_process(seen, noisy(seen), GPSpec(PLAIN))
    _, found = diagnose(process, seen, QUERIES, noisy(QUERIES) + 10 * beyond, (12, 20))
    assert found.coverage < 0.75
    assert found.mean_standardised_error > 3
    assert found.ruled_out == found.sets_within_limits == beyond.sum()


@pytest.mark.parametrize(("gap", "ruled_out"), [(2.9, 0), (3.1, 1), (-2.9, 0), (-3.1, 1)])
def test_a_set_is_ruled_out_beyond_three_deviations_of_the_nearer_limit(gap, ruled_out):
    process, query = fit_process(INPUTS, noisy(INPUTS), GPSpec(PLAIN)), QUERIES[:1]
    [limit] = process.predict(query, INPUTS) + gap * predictive_deviation(process, INPUTS, query)
    _, found = diagnose(process, INPUTS, query, np.array([limit]), sorted([limit, limit + gap]))
    assert found.ruled_out == ruled_out


def test_a_constant_output_is_covered():
    process = fit_process(INPUTS, np.zeros(len(INPUTS)), GPSpec(PLAIN))
    assert diagnose(process, INPUTS, QUERIES, np.zeros(len(QUERIES)), (0, 1))[1].coverage == 1


def test_a_run_shows_the_diagnostics_of_its_test_design():
    result = crcdash.load_run(Path(__file__).parents[1] / "service" / "format-1.npz")
    errors, test = result.standardised_errors, result.sets.query("source == 'test'")
    misses = result.values(test, "simulated") - result.values(test, "predicted")
    assert (np.sign(errors["early_adenoma"]) == np.sign(misses[:, 0])).all()
    coverage = result.surrogate_diagnostics.set_index("target")["coverage"]
    assert coverage.to_dict() == (errors.abs() <= 1.96).mean().to_dict()
    drawn = [t for t in result.plot_standardised_errors().data if t.name == "Test sets"]
    np.testing.assert_allclose(drawn[2].y, errors["crc"], rtol=1e-6)
    assert f"<td>{coverage['crc']:.0%}</td>" in report_html(result).split("Wrongly ruled out")[1]
