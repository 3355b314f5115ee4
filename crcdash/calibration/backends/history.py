"""Every simulation that a run has made, its budget, and the surrogate that they teach."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

from crcdash.arrays import Floats, Ints, Streams, row_streams
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages.corrector import Budget
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.starts import nearest_first
from crcdash.compute.context import Context
from crcdash.compute.jobs import Chunk, single
from crcdash.compute.progress import Stage
from crcdash.inference.importance import round_peaks
from crcdash.surrogates.local import Kernel, LocalSurrogate
from crcdash.surrogates.local_fit import Observations, fit_local
from crcdash.wording import duration

Simulate = Callable[[Stage, Floats, Streams], Floats]

_STREAM = 300
_ROUND_SIZE = 16
_GROWTH_TO_TUNE, _GROWTH_TO_TUNE_MANY, _MANY_SETS = 1.03, 1.24, 300
"""Fewer new sets than this would hardly move the hyperparameters, which are slow to choose."""
_ROUNDING = 1e-9
_SECONDS_PER_FIT = 0.5


def pooled_by_set(sets: Floats, outputs: Floats) -> tuple[Floats, Ints, Floats, Floats]:
    """The different sets in order of their first run, with the number, mean and variance of the
    runs that worked. A set most of whose runs failed has NaN for its mean."""
    if not len(sets):
        return sets, np.zeros(0, np.int64), outputs, outputs
    which = pd.DataFrame(sets).groupby(list(range(sets.shape[1])), sort=False).ngroup().to_numpy()
    by_set = pd.DataFrame(outputs).groupby(which)
    runs = by_set.count().to_numpy().max(axis=1)
    means = np.where((2 * runs >= np.bincount(which))[:, None], by_set.mean(), np.nan)
    variances = by_set.var().to_numpy()
    # The last digits may depend on the order of a sum.
    are_alike = variances <= (_ROUNDING * means) ** 2
    means, variances = np.where(are_alike, by_set.first(), means), np.where(are_alike, 0, variances)
    return sets[np.unique(which, return_index=True)[1]], np.maximum(runs, 1), means, variances


class History:
    def __init__(
        self,
        plan: Plan,
        context: Context,
        known: SimulatedDesign,
        simulate: Simulate,
        budget: Budget,
    ) -> None:
        self.plan, self.context, self.budget = plan, context, budget
        self.sets, self.outputs = known.sets, known.outputs
        self._simulate = simulate
        self.round_size = plan.study.settings.round_size or max(_ROUND_SIZE, context.workers.count)
        self._kernel: Kernel | None = None
        self._tuned_on, self._seconds_per_run = 0, 0.0

    def rng(self, purpose: int) -> np.random.Generator:
        """One that differs after each round of simulations."""
        return np.random.default_rng([self.plan.study.seed, _STREAM, len(self.sets), purpose])

    def simulate(self, stage: Stage, sets: Floats) -> Floats:
        """One run of each set, paid for from the budget."""
        if not len(sets):
            return self.outputs[:0]
        streams = row_streams([self.plan.study.seed, _STREAM, len(self.sets)], len(sets))
        started = time.monotonic()
        outputs = self._simulate(stage, sets, streams)
        busy = min(self.context.workers.count, len(sets))
        self._seconds_per_run = (time.monotonic() - started) * busy / len(sets)
        self.budget.spent += len(sets)
        self.sets, self.outputs = np.vstack([self.sets, sets]), np.vstack([self.outputs, outputs])
        return outputs

    def expect(self, stage: Stage, runs: float, reason: str = "") -> None:
        """Revise the time left, and tell the user if there is a `reason`."""
        runs = min(runs, self.budget.left)
        seconds = runs * self._seconds_per_run
        wait = duration(seconds / self.context.workers.count)
        note = f"{reason} Expect about {runs:,.0f} more simulations, or {wait}." if reason else ""
        self.context.tracker.expect(stage, seconds + _SECONDS_PER_FIT, note)

    def explore(self, count: int, purpose: int = 1) -> Floats:
        """Sets from the prior, and from round each simulation that beats its neighbours."""
        prior, residuals = self.plan.prior, self.plan.region.residuals(self.outputs)
        values = np.nan_to_num(-(residuals**2).sum(axis=1), nan=-np.inf)
        peaks = round_peaks(prior.scores(self.sets), values, prior_share=0.3)
        return prior.sets(ndtr(peaks.draw(count, self.rng(purpose))))

    @property
    def repeats(self) -> int:
        """The runs of sets that had been run before."""
        return int((pooled_by_set(self.sets, self.outputs)[1] - 1).sum())

    def repeat(self, stage: Stage, sets: Floats, count: int) -> None:
        """This many runs in all, of the sets in turn, as far as the budget allows."""
        rows = np.arange(min(count, self.budget.left) if len(sets) else 0) % max(len(sets), 1)
        self.simulate(stage, sets[rows])

    def measure_noise(self, stage: Stage, repeats: int) -> None:
        """Repeat the best sets, until there are this many repeats in all. Two runs that agree do
        not rule out noise that is rare, as when an outbreak dies out."""
        sets, _, means, _ = pooled_by_set(self.sets, self.outputs)
        best = sets[nearest_first(self.plan.region, means)][: np.isfinite(means).any(axis=1).sum()]
        self.repeat(stage, best, repeats - self.repeats)

    @property
    def noise(self) -> Floats:
        """(targets,): the standard deviation of one run, pooled over the repeated sets."""
        _, runs, _, variances = pooled_by_set(self.sets, self.outputs)
        degrees = np.isfinite(variances) * (runs[:, None] - 1)
        return np.sqrt(np.nansum(variances * degrees, axis=0) / np.maximum(degrees.sum(axis=0), 1))

    def surrogate(self, stage: Stage, units: Floats, max_inducing: int) -> LocalSurrogate:
        """Of the fitted targets, refitted to everything so far."""
        fitted, targets = self.plan.objectives.fitted, self.plan.objectives.targets
        sets, runs, means, _ = pooled_by_set(self.sets, self.outputs[:, fitted])
        observed = Observations(sets, means, runs, self.noise[fitted])
        growth = _GROWTH_TO_TUNE if len(sets) < _MANY_SETS else _GROWTH_TO_TUNE_MANY
        is_tuned = len(sets) < growth * self._tuned_on
        self._tuned_on = self._tuned_on if is_tuned else len(sets)
        about = targets[fitted], units[fitted], self.plan.design_bounds, max_inducing
        fit = partial(fit_local, observed, *about, self._kernel, is_tuned)
        [surrogate] = self.context.run(stage, [single(Chunk(fit, _SECONDS_PER_FIT))])
        self._kernel = surrogate.kernel
        return surrogate
