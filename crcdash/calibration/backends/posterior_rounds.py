"""One round of learning a posterior: its surrogate, its draws, and the sets to simulate."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from crcdash.arrays import Floats
from crcdash.calibration.backends.history import History
from crcdash.calibration.stages import sampling
from crcdash.calibration.stages.sampling import Draws
from crcdash.compute.progress import Stage
from crcdash.inference.likelihood import SurrogateLikelihood
from crcdash.inference.validation import MIN_DRAWS
from crcdash.optimize.diversity import farthest_first


class Policy(NamedTuple):
    """These were chosen on the Markov model of the benchmarks."""

    growth: float
    """A round's size, as a share of the rounds so far."""
    share_drawn: float
    power: float
    spread: float
    """The likelihood's power and the prior's spread, for the sets beyond the draws."""
    error_when_ready: float
    """The error from which one more round usually reaches the aim."""


# With noise the error falls slowly, and sets far apart measure slopes best.
_WITHOUT_NOISE, WITH_NOISE = Policy(0.2, 0.4, 0.3, 1, 0.3), Policy(0.7, 0.15, 0.1, 2, 0.22)
_WITH_MANY_PARAMETERS, _FEW_PARAMETERS = Policy(0.6, 0.4, 0.3, 1, 0.22), 6
"""Under few targets their posterior spans the box, and is hard enough to cover by itself."""
_PARTICLES, _MORE_PARTICLES = 150, 4
_NEIGHBOURS = 40
_MAX_NOISE_IGNORED = 0.05
"""In standard errors, over all targets. It adds about as much to the error in the likelihood."""


def likelihood_from(history: History) -> SurrogateLikelihood:
    plan = history.plan
    max_inducing = int(np.clip(2.5 * plan.design_bounds.free.sum() ** 2, 420, 1_000))
    surrogate = history.surrogate(Stage.POSTERIOR, plan.objectives.standard_errors, max_inducing)
    return SurrogateLikelihood(plan.prior, surrogate)


def noise_in_errors(history: History) -> Floats | None:
    """By fitted target, or None if there is too little to matter."""
    objectives = history.plan.objectives
    shares = (history.noise / objectives.standard_errors)[objectives.fitted]
    return shares if np.linalg.norm(shares) > _MAX_NOISE_IGNORED else None


def policy_for(history: History) -> Policy:
    if noise_in_errors(history) is None:
        return _WITHOUT_NOISE
    free, fitted = len(history.plan.free_names), history.plan.objectives.fitted.sum()
    return _WITH_MANY_PARAMETERS if free > max(fitted, _FEW_PARAMETERS) else WITH_NOISE


def draws_and_wider(
    history: History, likelihood: SurrogateLikelihood, is_final: bool
) -> tuple[Draws, Floats]:
    """All the draws that are asked for, or just enough to choose a round from; and wider ones."""
    plan, count = history.plan, max(_PARTICLES, len(history.sets) // 4)

    sample = partial(sampling.sample_local, history.context, plan, known=history.sets)
    size, runs = (sampling.draws_per_run(plan), sampling.RUNS) if is_final else (count, 1)
    wider = replace(likelihood, power=policy_for(history).power, spread=policy_for(history).spread)
    *samplers, wide = sample([*[(likelihood, size)] * runs, (wider, count)])
    draws = Draws.of(plan, samplers)
    if is_final and not sampling.has_converged(plan, draws):
        draws = Draws.of(plan, sample([(likelihood, _MORE_PARTICLES * size)] * runs)).thinned(size)
    return draws, Draws.of(plan, [wide], wider.spread).sets


def next_round(
    history: History,
    likelihood: SurrogateLikelihood,
    draws: Floats,
    wide: Floats,
    size: int,
    is_final: bool = False,
    is_lost: bool = False,
) -> list[Floats]:
    """Draws, which can check the rest; sets beyond them; and sets from anywhere. Those are half of
    a round where the draws miss the targets."""
    share = 0.6 if is_final else policy_for(history).share_drawn
    drawn = different(draws)[: min(max(int(share * size), MIN_DRAWS), size)]
    explored = history.explore(min(size // 2 if is_lost else size // 8, size - len(drawn)))
    beyond = size - len(drawn) - len(explored)
    scattered = _scattered(history, draws, beyond * 2 // 3 if is_final else 0)
    return [drawn, scattered, _most_uncertain(likelihood, wide, beyond - len(scattered)), explored]


def _scattered(history: History, draws: Floats, count: int) -> Floats:
    """Just outside the draws, whatever the surrogate believes of that ground: each is a draw on
    their edge, moved away from its neighbours."""
    from scipy.spatial import KDTree

    scores = history.plan.prior.scores(different(draws))
    near = KDTree(scores).query(scores, range(1, min(_NEIGHBOURS, len(scores)) + 1))[1]
    outwards = scores - scores[near].mean(axis=1)
    lopsided = np.linalg.norm(outwards, axis=1) / (scores[near].std(axis=1).sum(axis=1) + 1e-12)
    rows = history.rng(7).permutation(np.argsort(-lopsided)[: 3 * count])[:count]
    return history.plan.prior.sets(ndtr(scores[rows] + 0.5 * outwards[rows]))


def _most_uncertain(likelihood: SurrogateLikelihood, sets: Floats, count: int) -> Floats:
    """Far apart, and from the half about which the surrogate is less sure."""
    sets = different(sets)
    variances = likelihood.surrogate.evaluate(sets).variances.sum(axis=1)
    sets = sets[np.argsort(-variances, kind="stable")[: max(len(sets) // 2, count)]]
    inputs = likelihood.surrogate.kernel.inputs(sets)
    return sets[farthest_first(inputs / (inputs.std(axis=0) + 1e-12), count)]


def different(sets: Floats) -> Floats:
    return sets[np.sort(np.unique(sets, axis=0, return_index=True)[1])]
