import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import subspace_angles

import crcdash
from crcdash import InputError, Study, design
from crcdash.calibration.plan import plan_study
from crcdash.calibration.uncertainty import analysis_of
from crcdash.inference.diagnostics import effective_size, r_hats
from crcdash.io.tables import Upload
from crcdash.study.prior_tables import read_priors
from crcdash.study.priors import Prior
from tests import own_models, posteriors
from tests.studies import small_study

PRIORS = Path(__file__).parents[3] / "shared" / "samples" / "crcspin" / "priors.csv"


def calibrate(study, **options):
    return crcdash.calibrate(study, progress=False, **options)


def test_a_linear_gaussian_posterior_matches_its_closed_form(tmp_path):
    run = calibrate(posteriors.LINEAR, out=tmp_path / "out")
    draws = pd.read_csv(tmp_path / "out" / "posterior.csv")
    assert (list(draws), len(draws), run.sampling.trusted) == (["a", "b", "c"], 1500, True)
    whitened = np.linalg.solve(
        np.linalg.cholesky(posteriors.LINEAR_COVARIANCE), (draws - posteriors.LINEAR_MEAN).T
    )
    np.testing.assert_allclose(whitened.mean(axis=1), 0, atol=0.1)
    np.testing.assert_allclose(np.cov(whitened), np.eye(3), atol=0.13)
    expected = 1 - np.sqrt(posteriors.LINEAR_COVARIANCE.diagonal()) / 0.5
    assert run.marginals["narrowed"].to_numpy() == pytest.approx(expected, abs=0.03)
    assert run.sampling.simulations < run.verification.simulations < 400


def test_both_modes_get_their_weight():
    run = calibrate(posteriors.TWO_MODES)
    assert (run.posterior["a"] > 0).mean() == pytest.approx(2 / 3, abs=0.06)
    assert run.posterior_check["simulated_mean"].to_numpy() == pytest.approx([1, 0], abs=0.04)


def test_the_bundled_posterior_is_that_of_importance_sampling(drawn):
    free = [parameter.name for parameter in drawn.free_parameters]
    sets = pd.DataFrame(
        drawn.prior.sets(np.random.default_rng(0).random((30_000, len(free)))),
        columns=drawn.parameter_names,
    )
    outputs = crcdash.simulate(sets, engine="exact", progress=False)[[o.key for o in drawn.outputs]]
    weights = stats.norm.pdf((outputs - drawn.targets) / drawn.objectives.standard_errors).prod(
        axis=1
    )
    reference = sets.sample(4000, weights=weights, replace=True, random_state=0)
    assert (
        max(stats.ks_2samp(reference[name], drawn.posterior[name]).statistic for name in free)
        < 0.13
    )
    again = crcdash.simulate(drawn.posterior, engine="exact", progress=False)["crc"]
    assert drawn.posterior_check["simulated_mean"].iloc[2] == pytest.approx(again.mean())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"r_hats": {"onset_max": 1.4}}, "did not converge"),
        ({"faults": ("lost",)}, "too few draws"),
    ],
)
def test_a_posterior_that_is_not_trusted_says_so_everywhere(drawn, tmp_path, change, cause):
    run = replace(drawn, sampling=drawn.sampling.model_copy(update=change))
    run.save(tmp_path)
    for name in ("posterior.csv", "further-targets.csv"):
        assert not pd.read_csv(tmp_path / name)["trusted"].any()
    assert json.loads((tmp_path / "summary.json").read_text())["posterior"]["trusted"] is False
    report = (tmp_path / "report.html").read_text()
    assert "Do not rely on these draws" in report
    assert cause in report
    for figure in (
        run.plot_posterior(),
        run.plot_predictions(),
        run.plot_histograms(),
        run.plot_prevalence(),
        run.plot_front(),
    ):
        names = {trace.name for trace in figure.data if "Posterior" in (trace.name or "")}
        assert names
        assert all("not trusted" in name for name in names)
    assert not crcdash.load_run(tmp_path).sampling.trusted


def test_further_targets_narrow_as_reweighting_does(drawn):
    best = drawn.further_targets.iloc[0]
    name, sex, first, last = best["target"].rsplit("_", 3)
    values = crcdash.simulate(
        drawn.posterior, engine="exact", sex=sex, ages=(first, last), progress=False
    )[name].to_numpy()
    measured = values + best["survey_se"] * np.random.default_rng(0).normal(size=len(values))
    weights = stats.norm.pdf(measured[:, None], values, best["survey_se"])
    left = np.mean((weights @ values / weights.sum(axis=1) - values) ** 2)
    assert 1 - np.sqrt(left / values.var()) == pytest.approx(best["narrows_by"], abs=0.06)
    assert drawn.further_targets["narrows_by"].is_monotonic_decreasing


def test_uncertainty_is_asked_for_and_never_invented():
    with pytest.raises(InputError, match=r"targets\.crc: needs se.*cannot be guessed"):
        calibrate(None, posterior=True)


def test_tables_give_a_posterior_that_is_trusted_once_a_batch_has_checked_it(tmp_path):
    study = posteriors.LINEAR.changed(model={"tables": ["runs.csv"], "folder": tmp_path})

    def after(sets):
        outputs = pd.DataFrame([own_models.linear(row, 0) for row in sets.to_dict("records")])
        sets.join(outputs).to_csv(tmp_path / "runs.csv", index=False)
        return calibrate(study)

    run = after(first := design(study))
    assert run.posterior.mean().to_numpy()[:3] == pytest.approx(posteriors.LINEAR_MEAN, abs=0.05)
    assert run.posterior_check["simulated_mean"].isna().all()
    assert run.sampling.faults == ("unchecked",)
    assert "Simulate next_batch.csv" in run.summary["posterior"]["verdict"]["findings"][-1]
    assert after(pd.concat([first, run.next_batch], ignore_index=True)).sampling.trusted


def test_runs_that_disagree_are_caught():
    rng = np.random.default_rng(0)
    fresh = rng.normal(size=(6, 250, 20))
    assert effective_size(fresh) > 1100
    assert r_hats(fresh).max() < 1.02
    relatives = rng.normal(size=(6, 10, 20)).repeat(25, axis=1) + 0.01 * fresh
    assert effective_size(relatives) == pytest.approx(60, rel=0.35)
    assert r_hats(fresh * np.array([1, 1, 1, 3, 3, 3])[:, None, None]).min() > 1.05


@pytest.mark.parametrize(("low", "high"), [(-1, 4), (30, 40), (-40, -30)])
def test_priors_follow_scipy_even_far_in_a_tail(low, high):
    shares = np.linspace(0.001, 0.999, 9)
    expected = stats.truncnorm.ppf(shares, (low - 1) / 2, (high - 1) / 2, loc=1, scale=2)
    np.testing.assert_allclose(
        Prior(distribution="truncnorm", mean=1, sd=2).quantiles(shares, low, high), expected
    )
    np.testing.assert_allclose(
        Prior(distribution="Log uniform", min=2).quantiles(shares, 1, 50),
        stats.loguniform.ppf(shares, 2, 50),
    )


def test_a_table_of_priors_gives_bounds_and_fixes_parameters():
    text = (
        "parameter_name;dist_base_name;mean;sd;a;b\n"
        + "onset_max;truncnorm;0,02;0,01;0,01;0,03\nonset_slope;fixed;0,1;NA;NA;NA"
    )
    priors = read_priors(Upload("priors.csv", text.encode()))
    bounds = plan_study(Study(priors=priors)).study.bounds
    assert (bounds["onset_max"], bounds["onset_slope"]) == ((0.01, 0.03), 0.1)
    with pytest.raises(InputError, match=r"priors\.onset_max: lies outside the bounds"):
        plan_study(Study(priors=priors, bounds={"onset_max": (0.04, 0.05)}))
    with pytest.raises(InputError, match="line 2, sd: must be above 0"):
        read_priors(Upload("priors.csv", b"name,distribution,mean\na,normal,1"))


@pytest.mark.skipif(not PRIORS.exists(), reason="the published samples are absent")
def test_the_published_priors_load_as_they_are():
    kinds = [prior.distribution for prior in read_priors(PRIORS).values()]
    assert (kinds.count("normal"), kinds.count("fixed")) == (22, 7)


def test_sobol_indices_of_the_ishigami_function():
    run = calibrate(posteriors.ISHIGAMI)
    assert run.sensitivity["first_order"].to_numpy() == pytest.approx(
        posteriors.ISHIGAMI_FIRST_ORDER, abs=0.02
    )
    assert run.sensitivity["total"].to_numpy() == pytest.approx(posteriors.ISHIGAMI_TOTAL, abs=0.02)
    [mean] = [trace for trace in run.plot_effect("b", "y").data if trace.name == "Mean"]
    assert mean.y == pytest.approx(7 * np.sin(mean.x) ** 2, abs=0.4)
    assert run.plot_sensitivity("first_order").data[0].z.ravel() == pytest.approx(
        run.sensitivity["first_order"], abs=1e-3
    )


def test_the_bundled_models_three_products_are_found_by_computation():
    run = calibrate(small_study({"fits": 5, "generations": 2}))
    flat, _ = analysis_of(run).flat
    assert len(flat.directions) == 3
    assert subspace_angles(flat.directions.T, posteriors.PRODUCTS.T).max() < 1e-5
    assert (
        "Only the product of early_risk_scale and early_age_height matters." in run.identifiability
    )


def test_sums_ratios_and_idle_parameters_are_put_in_words():
    def words(function):
        study = Study(
            model=function,
            bounds=dict.fromkeys("abcd", (1, 3)),
            targets={"y": 4, "z": 2},
            settings=posteriors.LIGHT,
            sensitivity=True,
        )
        return [sentence[:-1] for sentence in calibrate(study).identifiability[:-1]]

    assert words(lambda p, _: {"y": (p["a"] + p["b"]) * p["c"], "z": p["c"]}) == [
        "No target depends on d",
        "Only the sum of a and b matters",
    ]
    assert words(lambda p, _: {"y": p["a"] / p["b"] + p["c"] * p["d"], "z": p["c"]}) == [
        "Only the ratio of a and b matters"
    ]
    # The surrogates take d for idle, but it moves y by most of its limits' width.
    assert words(lambda p, _: {"y": p["a"] * p["b"] + 0.02 * p["d"], "z": p["c"]}) == [
        "Only the product of a and b matters"
    ]
