"""Draws from a rough surrogate, corrected by their weights on the model itself."""

from dataclasses import replace

import numpy as np

from crcdash.calibration.backends.direct import ON_THE_MODEL
from crcdash.calibration.backends.history import History
from crcdash.calibration.posterior_record import Fault
from crcdash.calibration.stages import sampling
from crcdash.calibration.stages.sampling import Draws, Posterior
from crcdash.compute.progress import Stage
from crcdash.inference.importance import effective_size
from crcdash.inference.likelihood import SurrogateLikelihood, log_likelihoods
from crcdash.inference.validation import fits_the_targets

MAX_ERROR = 1.2
"""In the log likelihood. The weights then keep about a quarter of the effective size."""
_POWER = 0.8
"""The proposal is a little wider than the surrogate's posterior, to cover the true one's tails."""


def size_for(history: History, left: int) -> int:
    """How many draws to simulate, or 0 if too few can be paid for."""
    wanted = history.plan.study.settings.draws
    return min(left, 2 * wanted) if left >= wanted // 2 else 0


def reweighted_posterior(
    history: History, likelihood: SurrogateLikelihood, size: int, start: int
) -> Posterior:
    """For a model with no noise. `start` is what had been spent before the rounds."""
    plan, first, proposal = history.plan, len(history.sets), replace(likelihood, power=_POWER)
    runs = [(proposal, size // sampling.RUNS)] * sampling.RUNS
    draws = Draws.of(plan, sampling.sample_local(history.context, plan, runs, history.sets))
    history.expect(Stage.POSTERIOR, size, ON_THE_MODEL)
    history.simulate(Stage.POSTERIOR, draws.sets)
    true = log_likelihoods(plan.objectives, history.outputs)
    log_weights = true - _POWER * likelihood.log_likelihoods(history.sets)
    own = log_weights[first:]
    # Weights cannot bring back ground that holds no draw, but earlier simulations can show it.
    is_good = true[:first] >= np.quantile(true[first:], 0.5, method="lower")
    faults: list[Fault] = []
    if (log_weights[:first][is_good] > own.max() + 1).any():
        faults.append("lost")
    if not fits_the_targets(-2 * true.max(), int(plan.objectives.fitted.sum())):
        faults.append("misfit")
    sampler = sampling.record_of(plan, draws, draws.sets, on="surrogates", simulations=0, faults=())
    return sampling.weighted(
        plan,
        history.sets[first:],
        history.outputs[first:],
        own,
        history.rng(4),
        runs=sampler.runs,
        r_hats=sampler.r_hats,
        reached_the_posterior=sampler.reached_the_posterior,
        effective_size=effective_size(own) * sampler.effective_size / sampler.draws,
        simulations=history.budget.spent - start,
        faults=tuple(faults),
    )
