"""Simulations to reach 50 verified sets, with the bundled microsimulation as a black box.

Every method meets one standard: the limits and repeats that crcdash's run used, on fresh seeds, for
sets that differ as fits must. The others verify only sets whose first run was within the limits.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import optuna
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem

import crcdash
from benchmarks.harness import Row, empty_home
from crcdash import Calibration, Study
from crcdash.arrays import Floats, row_streams
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.models.colorectal.simulator import ColorectalSimulator
from crcdash.models.colorectal.targets import DEFAULT_TARGETS
from crcdash.models.simulator import ModelInstance
from crcdash.optimize.diversity import distinct
from tests import own_models

_WANTED = 50
_MOST = 3_500
_SEEDS = (1, 2, 3)
_MODEL = ColorectalSimulator(PARAMETERS, DEFAULT_TARGETS, 25_000)


class _FinishedError(Exception):
    pass


class _Judge:
    """Simulates for another method, and stops it at 50 verified sets or at the most allowed."""

    def __init__(self, run: Calibration) -> None:
        self.spent, self.fits = 0, np.empty((0, len(PARAMETERS)))
        self._run = run
        self._low, self._high = np.array(
            [(e.low, e.high) for e in run.verification.limits.values()]
        ).T

    def _simulate(self, sets: Floats) -> Floats:
        streams = row_streams([self._run.study.seed, self.spent], len(sets))
        self.spent += len(sets)
        return _MODEL.simulate(sets, streams)

    def _is_inside(self, outputs: Floats) -> bool:
        return bool(((outputs >= self._low) & (outputs <= self._high)).all())

    def misfits(self, genes: Floats) -> Floats:
        run = self._run
        values = run.bounds.from_unit(genes[None])
        [outputs] = self._simulate(values)
        with_it = np.vstack([self.fits, values])
        is_new = len(distinct(ModelInstance((), ()).traits(with_it, run.bounds))) == len(with_it)
        if is_new and self._is_inside(outputs):
            verdict = self._simulate(values.repeat(run.verification.repeats, axis=0)).mean(axis=0)
            self.fits = with_it if self._is_inside(verdict) else self.fits
        if len(self.fits) == _WANTED or self.spent >= _MOST:
            raise _FinishedError
        return ((outputs - run.targets) / (self._high - self._low)) ** 2


def _pymoo(judge: _Judge, seed: int) -> None:
    problem, search = Problem(n_var=len(PARAMETERS), n_obj=3, xl=0, xu=1), NSGA2()
    search.setup(problem, seed=seed, termination=("n_eval", _MOST + 1))
    while True:
        members = search.ask()
        members.set("F", np.array([judge.misfits(genes) for genes in members.get("X")]))
        search.tell(infills=members)


def _optuna(judge: _Judge, seed: int) -> None:
    """Its default sampler, on the sum of the misfits: that suits it far better than three."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    search = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    while True:
        trial = search.ask()
        genes = np.array([trial.suggest_float(p.name, 0, 1) for p in PARAMETERS])
        search.tell(trial, float(judge.misfits(genes).sum()))


def _cost(method: Callable[[_Judge, int], None], run: Calibration) -> tuple[int, int]:
    judge = _Judge(run)
    with suppress(_FinishedError):
        method(judge, run.study.seed)
    return judge.spent, len(judge.fits)


def _ours(seed: int) -> Calibration:
    study = Study(
        model=own_models.colon,
        bounds={p.name: p.default_bounds for p in PARAMETERS},
        targets=[
            {
                "name": t.name,
                "value": t.value,
                "lower_limit": 0.95 * t.value,
                "upper_limit": 1.05 * t.value,
            }
            for t in DEFAULT_TARGETS
        ],
        seed=seed,
        settings={"fits": _WANTED, "design_seed": seed},
    )
    return crcdash.calibrate(study, progress=False)


def rows() -> Iterator[Row]:
    with empty_home():
        runs = list(map(_ours, _SEEDS))
    costs = {"crcdash": [(run.verification.simulations, len(run.fits)) for run in runs]}
    truly = [
        np.abs(_MODEL.expected(run.fits[run.parameter_names].to_numpy()) / run.targets - 1).max(
            axis=1
        )
        <= 0.05
        for run in runs
    ]
    yield Row(
        "Of crcdash's sets, truly within the limits of ±5%", f"{np.concatenate(truly).mean():.0%}"
    )
    with ThreadPoolExecutor(2) as threads:
        for name, method in (
            ("crcdash", None),
            ("pymoo's NSGA-II", _pymoo),
            ("Optuna's TPE", _optuna),
        ):
            if method:
                costs[name] = list(threads.map(_cost, [method] * len(runs), runs))
            yield Row(
                name,
                "; ".join(f"{spent:,} simulations for {fits} sets" for spent, fits in costs[name]),
            )
    ours, *others = (np.median([spent for spent, _ in each]) for each in costs.values())
    ratio = min(others) / ours
    yield Row(
        "Fewer simulations than the better of them, by the medians",
        f"{ratio:.1f}×" + f" or more, as it was stopped at {_MOST:,}" * bool(min(others) >= _MOST),
        "2×",
        ratio >= 2 and all(len(run.fits) == _WANTED for run in runs),
    )
