import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import crcdash
from crcdash.calibration.run_file import read_run
from crcdash.models.colorectal import factors
from crcdash.models.colorectal.model import CONFLICTING
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.models.colorectal.simulator import ColorectalSimulator
from tests.studies import small_study

OUTPUTS = ["early_adenoma", "advanced_adenoma", "crc"]


def true_misses(run, sets):
    exact = crcdash.simulate(sets[run.parameter_names], engine="exact")[OUTPUTS].to_numpy()
    return np.abs(exact / run.targets - 1)


def test_fits_hold_on_the_simulator_and_are_distinct_and_in_order(result):
    fits, worst = result.fits, true_misses(result, result.fits).max(axis=1)
    assert len(fits) == 30
    assert worst.max() <= 0.01
    assert (np.diff(worst) > -2e-4).all()
    sets = fits[result.parameter_names].to_numpy()
    assert ((sets >= result.bounds.low) & (sets <= result.bounds.high)).all()
    assert pdist(np.log(factors.identifiable(sets)), "chebyshev").min() > np.log(1.05)
    assert set(result.sets.loc[fits.index, "origin"]) == {"front", "design"}
    assert result.verification.diagnosis is None


def test_sets_that_only_a_product_tells_apart_count_as_one_fit():
    free = ("early_risk_scale", "early_age_height")
    fixed = {p.name: p.default for p in PARAMETERS if p.name not in free}
    run = crcdash.calibrate(small_study(bounds=fixed, targets={"advanced_adenoma": 9}))
    assert len(run.fits) == 1 < run.verification.passed
    assert run.verification.ended_by == "no new fits"


def test_a_targets_own_interval_replaces_the_tolerance():
    targets = [
        {"name": "early_adenoma", "value": 17.88, "se": 1},
        {"name": "advanced_adenoma", "value": 8.86, "lb": 8.85, "ub": 8.88},
        {"name": "crc", "value": 1.46},
    ]
    run = crcdash.calibrate(small_study({"tolerance_percent": 0.1}, targets=targets))
    limits = [(each.low, each.high) for each in run.verification.limits.values()]
    # Two intervals, so each reaches 2.2365 standard errors.
    expected = [(15.6435, 20.1165), (8.84859, 8.88282), (1.45854, 1.46146)]
    np.testing.assert_allclose(limits, expected, rtol=1e-5)
    assert len(run.fits) == 30
    assert run.fits["simulated_advanced_adenoma"].between(8.85, 8.88).all()


def test_the_budget_is_never_overspent(monkeypatch):
    sizes, exact = [], ColorectalSimulator.expected
    monkeypatch.setattr(
        ColorectalSimulator, "expected", lambda m, sets: sizes.append(len(sets)) or exact(m, sets)
    )
    run = crcdash.calibrate(small_study({"budget": 1500}))
    assert sum(sizes) - len(run.front) == run.verification.simulations <= 1500
    assert run.verification.ended_by == "budget"
    assert "Raise it" in run.summary["verdict"]["findings"][0]


def test_a_cancer_target_below_direct_cancers_is_named(tmp_path):
    targets = {"early_adenoma": 17.88, "advanced_adenoma": 8.86, "crc": 0.1}
    run = crcdash.calibrate(small_study(targets=targets), out=tmp_path / "out")
    diagnosis, verdict = run.verification.diagnosis, run.summary["verdict"]
    assert list(diagnosis.unmet_alone) == ["crc"]
    direct_alone = crcdash.simulate({"onset_max": 0}, engine="exact")["crc"].item()
    assert direct_alone <= diagnosis.unmet_alone["crc"] < 1.05 * direct_alone
    assert verdict["headline"] == "No fit was found"
    assert verdict["findings"][0].startswith("Cancer was not met")
    assert "cannot be met" not in str(verdict)
    assert pd.read_csv(tmp_path / "out/fits.csv").shape == (0, 22)
    assert read_run(tmp_path / "out/run.npz").verification == run.verification
    assert len(run.plot_fits().data[-1].x) == len(run.compromises) > 0


def test_a_diagnosis_that_the_budget_cut_short_says_so():
    targets = {"early_adenoma": 2, "advanced_adenoma": 40, "crc": 0.04}
    run = crcdash.calibrate(small_study({"budget": 1000}, targets=targets))
    assert run.verification.simulations <= 1000
    assert not run.verification.diagnosis.is_complete
    findings = " ".join(run.summary["verdict"]["findings"])
    assert "too small to try each target" in findings
    assert "stand in the way" not in findings


def test_a_noisy_diagnosis_does_not_report_its_luckiest_run():
    settings = {"engine": "micro", "cohort": 5000, "budget": 1600}
    run = crcdash.calibrate(small_study(settings, targets={"early_adenoma": 17.88, "crc": 0}))
    reached = run.verification.diagnosis.unmet_alone["crc"]
    assert 0.15 < reached < 0.25
    assert run.sets.query("source == 'candidate'")["simulated_crc"].min() < 0.9 * reached
    assert np.isfinite(run.closeness("sse", "predicted").median_worst_miss)


def test_conflicting_targets_are_named_in_pairs_with_the_bounds_that_bind():
    run = crcdash.calibrate(small_study(targets=CONFLICTING.targets, bounds=CONFLICTING.bounds))
    diagnosis = run.verification.diagnosis
    assert not diagnosis.unmet_alone
    assert ("early_adenoma", "advanced_adenoma") in diagnosis.conflicts
    assert diagnosis.pressed["early_age_height"] == "upper"
    best = true_misses(run, run.compromises).max(axis=1)[0]
    assert best <= true_misses(run, run.front).max(axis=1).min()
    exact = crcdash.simulate(run.compromises[run.parameter_names], engine="exact")[OUTPUTS]
    np.testing.assert_allclose(run.values(run.compromises, "simulated"), exact)


def test_with_only_a_noisy_simulator_the_exact_engine_is_never_asked(monkeypatch):
    settings = {
        "engine": "micro",
        "cohort": 10_000,
        "tolerance_percent": 3,
        "budget": 2500,
        "fits": 25,
    }
    with monkeypatch.context() as patch:
        patch.delattr(ColorectalSimulator, "expected")
        run = crcdash.calibrate(small_study(settings))
    record = run.verification
    assert len(run.fits) >= 20
    assert record.simulations <= 2500
    assert np.mean(true_misses(run, run.fits).max(axis=1) < 0.08) >= 0.9

    # Cancer's noise is about 1.6% at 100,000 people.
    cancer = record.limits["crc"]
    assert cancer.standard_error * np.sqrt(record.repeats) / 1.46 == pytest.approx(0.05, rel=0.25)
    assert cancer.high - 1.46 >= 2 * cancer.standard_error - 1e-12
    assert run.fits["simulated_crc"].between(cancer.low, cancer.high).all()

    added = run.sets[run.sets["source"] == "added"]
    assert len(run.surrogates.training_inputs) == 150 + len(added) > 190
    assert np.median(np.abs(added["predicted_crc"] / added["simulated_crc"] - 1)) < 0.1
    assert run.front["simulated_crc"].notna().sum() == run.closeness("sse", "simulated").sets <= 100
    assert run.plot_projections().data


def test_tuning_keeps_the_best_trial_and_repeats_exactly(tmp_path, monkeypatch):
    study = small_study({"tuning_trials": 9}, targets={"crc": 1.46})
    run = crcdash.calibrate(study)
    handicaps = np.where(run.tuning["kernel"] == "rational_quadratic", 1.05, 1)
    best, form = (
        run.tuning.loc[(run.tuning["validation_rmse"] * handicaps).idxmin()],
        run.surrogate_forms.iloc[0],
    )
    assert (len(run.tuning), run.tuning["kernel"].nunique()) == (9, 4)
    columns = ["kernel", "basis", "pseudo_count", "validation_rmse"]
    assert best[columns].tolist() == form[columns].tolist()
    monkeypatch.setenv("CRCDASH_HOME", str(tmp_path / "another"))
    pd.testing.assert_frame_equal(crcdash.calibrate(study).tuning, run.tuning)
