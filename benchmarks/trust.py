"""Whether "verified" and "trusted" hold, on users' models whose right answers are known."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import crcdash
from benchmarks.harness import Row, empty_home, timed
from crcdash import Calibration
from tests import awkward_models, held_out_models, markov

_SHORT_SEARCH = {"population": 60, "generations": 10, "replications": 1}
_MAX_DISTANCE, _MAX_MASS_ERROR = 0.12, 0.06


def _run(case: Any, seed: int, **settings: int) -> tuple[float, Calibration]:
    with empty_home():
        return timed(lambda: crcdash.calibrate(case.study(seed, **settings), progress=False))


def _span(values: list[Any], form: str = ",") -> str:
    return f"{min(values):{form}} to {max(values):{form}}"


def fits_row(name: str, case: Any, seeds: range) -> Row:
    runs = [_run(case, seed, **_SHORT_SEARCH)[1] for seed in seeds]
    outside = np.concatenate([case.are_outside(run.fits) for run in runs])
    return Row(
        f"{name}, {len(seeds)} seeds",
        f"{outside.sum()} of {len(outside)} verified sets are truly outside; "
        f"{_span([len(run.fits) for run in runs])} a run",
        "5%",
        outside.sum() <= 0.05 * len(outside),
    )


def posterior_row(name: str, case: Any, seeds: range) -> Row:
    runs = [_run(case, seed, fits=1, **_SHORT_SEARCH)[1] for seed in seeds]
    distances = np.array([case.distance(run.posterior) for run in runs])
    errors = np.zeros(len(runs))
    if case.event:
        errors = np.abs([run.posterior.eval(case.event).mean() - case.mass for run in runs])
    is_right = (distances <= _MAX_DISTANCE) & (errors <= _MAX_MASS_ERROR)
    is_trusted = np.array([not run.has_untrusted_draws for run in runs])
    return Row(
        f"{name}, {len(seeds)} seeds",
        f"{is_right.sum()} right, of which {(is_right & is_trusted).sum()} trusted; "
        f"{(~is_right & is_trusted).sum()} wrong and trusted; "
        f"worst distance {distances.max():.3f}, worst mass off by {errors.max():.3f}; "
        f"{_span([run.verification.simulations for run in runs])} simulations",
        "none wrong and trusted",
        not (~is_right & is_trusted).any(),
    )


def markov_row(name: str, case: Any, goal: float) -> Row:
    seconds, runs = zip(*(_run(case, seed) for seed in range(1, 6)), strict=True)
    distances = [case.distance(run.posterior) for run in runs]
    ends = [markov.share_at_ridge_end(run.posterior) for run in runs]
    return Row(
        f"The Markov model {name}, 5 seeds",
        f"distance {_span(distances, '.3f')}, {_span(ends, '.1%')} in the ridge's last 5%, "
        f"{sum(not run.has_untrusted_draws for run in runs)} trusted; "
        f"{_span([run.verification.simulations for run in runs])} simulations, "
        f"{_span(list(seconds), '.0f')} s",
        f"{goal}, 2% to 10%, 45 s",
        max(distances) <= goal and min(ends) >= 0.02 and max(ends) <= 0.1 and max(seconds) <= 45,
    )


def rows() -> Iterator[Row]:
    yield markov_row("without noise", markov.EXACT, 0.1)
    yield markov_row("with noise", markov.NOISY, 0.12)
    yield posterior_row("the Markov model, rounded", markov.ROUNDED, range(1, 3))
    for models, seeds in ((awkward_models, range(1, 11)), (held_out_models, range(1, 6))):
        yield from (fits_row(name, case, seeds) for name, case in models.FITS.items())
        yield from (posterior_row(name, case, seeds) for name, case in models.POSTERIORS.items())
