"""The simulations that crcdash and its peers need, for verified sets and for a posterior."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import crcdash
from benchmarks.harness import Row, empty_home
from benchmarks.peers import fits, posteriors
from crcdash import Calibration, Study
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.models.colorectal.targets import OUTPUTS
from tests import own_models

_WANTED, _MOST = 50, 1_200
_SEEDS = (1, 2, 3)


def _ours(seed: int) -> Calibration:
    columns = zip(OUTPUTS, fits.VALUES, fits.LOW, fits.HIGH, strict=True)
    study = Study(
        model=own_models.colon,
        bounds={p.name: p.default_bounds for p in PARAMETERS},
        targets=[
            {"name": name, "value": value, "lower_limit": low, "upper_limit": high}
            for name, value, low, high in columns
        ],
        seed=seed,
        settings={"fits": _WANTED, "design_seed": seed},
    )
    with empty_home():
        return crcdash.calibrate(study, progress=False)


def _searches_in_words(searches: list[fits.Search]) -> str:
    return "; ".join(
        f"{each.simulations:,} simulations for {each.verified} sets, spread {each.spread:.2f}"
        for each in searches
    )


def our_fits() -> tuple[Row, float]:
    """With the median of the simulations."""
    runs = list(map(_ours, range(1, 6)))
    sets = [run.fits[run.parameter_names].to_numpy() for run in runs]
    spent = [run.verification.simulations for run in runs]
    searches = [fits.Search(n, len(s), fits.spread_of(s)) for n, s in zip(spent, sets, strict=True)]
    inside = fits.are_inside(fits.MODEL.expected(np.vstack(sets)))
    row = Row(
        "crcdash",
        f"{_searches_in_words(searches)}; {inside.sum()} of {len(inside)} are truly inside",
        "600, 95%",
        max(spent) <= 600 and len(inside) == _WANTED * len(runs) and inside.mean() >= 0.95,
    )
    return row, float(np.median(spent))


def _fits() -> Iterator[Row]:
    (row, ours), medians = our_fits(), []
    yield row
    for sampler, in_logs in (("GPSampler", False), ("GPSampler", True), ("TPESampler", True)):
        searches = [fits.optuna(sampler, seed, _WANTED, _MOST, in_logs) for seed in _SEEDS]
        medians.append(np.median([each.simulations for each in searches]))
        hint = ", told to search logarithms" if in_logs else ""
        yield Row(f"Optuna's {sampler}{hint}", _searches_in_words(searches))
    ratio = min(medians) / ours
    yield Row("The best peer's simulations over ours", f"{ratio:.1f}×", "2×", ratio >= 2)


def _posteriors() -> Iterator[Row]:
    """Ours are in `trust`."""
    exact = {"noisy": False, "most": 500, "repeats": 1, "every": 100, "climb": 0}
    noisy = exact | {"noisy": True, "most": 4_000, "repeats": 10, "every": 1_000}
    abc = {"most": 4_000, "population": 150, "seed": 1}
    trials: list[tuple[str, dict[str, Any]]] = [
        *(("pyvbmc", exact | {"seed": seed}) for seed in _SEEDS),
        ("pyvbmc", exact | {"seed": 1, "climb": 100}),
        ("pyvbmc", noisy | {"seed": 1}),
        ("pyabc", abc | {"noisy": False, "method": "exact"}),
        *(("pyabc", abc | {"noisy": True, "method": method}) for method in ("plain", "learned")),
    ]
    for peer, settings in trials:
        found = posteriors.distances(peer, **settings)
        words = f"{min(found.values()):.2f} at best; it stopped after {max(found):,} simulations"
        yield Row(f"Distance from the Markov model's posterior, {peer} with {settings}", words)


def rows() -> Iterator[Row]:
    yield from _fits()
    yield from _posteriors()
