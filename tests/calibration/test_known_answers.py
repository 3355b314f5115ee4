"""The labels "verified" and "trusted", against answers that are known. The benchmark `trust` runs
more cases and seeds."""

import numpy as np
import pytest

import crcdash
from tests.awkward_models import FITS, POSTERIORS

QUICK = {"population": 20, "generations": 2, "replications": 1}


def calibrate(case, seed=1, **settings):
    run = crcdash.calibrate(case.study(seed, **QUICK, **settings), progress=False)
    assert run.verification.simulations <= run.study.settings.budget
    return run


def findings(verdict):
    return " ".join(verdict["findings"])


def test_verified_sets_are_truly_inside_where_the_noise_varies():
    case = FITS["noise that varies"]
    run = calibrate(case)
    assert len(run.fits) == 100
    assert case.are_outside(run.fits).mean() <= 0.05
    assert (run.verification.limits["y"].low, run.verification.limits["y"].high) == (59, 61)


def test_too_much_noise_gives_no_fit_and_says_what_it_would_take():
    run = calibrate(FITS["noise against hard limits"], budget=400)
    assert run.fits.empty
    assert run.verification.diagnosis is None
    assert run.verification.runs_needed == pytest.approx((2.5 * 5 / 0.5) ** 2, rel=0.4)
    assert "times as many people" in findings(run.summary["verdict"])


@pytest.mark.parametrize("name", ["a jump", "shares that the model rejects", "a Weibull ridge"])
def test_an_awkward_posterior_is_right_and_trusted(name):
    case = POSTERIORS[name]
    run = calibrate(case, fits=1, draws=900)
    assert run.sampling.trusted
    assert run.posterior.eval(case.event).mean() == pytest.approx(case.mass, abs=0.06)
    assert np.isfinite(case.means(run.posterior)).all()
    assert case.distance(run.posterior) < 0.1
    if "ridge" in name:
        assert "The targets can hardly tell scale from shape" in " ".join(run.identifiability)


@pytest.mark.parametrize(
    ("name", "budget"), [("a needle", 200), ("a jump, with much noise", 1_500)]
)
def test_a_wrong_posterior_is_not_trusted(name, budget):
    case = POSTERIORS[name]
    run = calibrate(case, fits=1, draws=300, budget=budget)
    assert case.distance(run.posterior) > 0.12
    assert not run.posterior["trusted"].any()
    assert run.sampling.faults
    assert "budget" in run.summary["posterior"]["verdict"]["findings"][-1]
    assert run.verification.simulations > 0.9 * budget


def test_a_rough_model_of_many_parameters_has_its_draws_weighed_on_the_model():
    """Its outputs are its parameters rounded to a standard error, so each marginal is known."""
    names = "abcdefg"
    run = crcdash.calibrate(
        crcdash.Study(
            model=lambda p, _: {f"y_{name}": round(p[name]) for name in names},
            bounds=dict.fromkeys(names, (-6, 6)),
            targets=[{"name": f"y_{name}", "value": 0.3, "se": 1} for name in names],
            posterior=True,
            settings=QUICK | {"fits": 1, "draws": 600},
        ),
        progress=False,
    )
    assert (run.sampling.on, run.sampling.trusted) == ("simulator", True)
    weights = np.exp(-0.5 * (np.arange(-6, 7) - 0.3) ** 2)
    shares = np.bincount(run.posterior.round().to_numpy(int).ravel() + 6, minlength=13) / 4200
    assert shares == pytest.approx(weights / weights.sum(), abs=0.03)
