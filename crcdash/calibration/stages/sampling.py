"""Independent runs of the posterior's sampler, side by side."""

from dataclasses import dataclass
from functools import partial

import numpy as np

import crcdash.inference
from crcdash.arrays import Arrays, Floats
from crcdash.calibration.plan import Plan
from crcdash.calibration.posterior_record import PosteriorRecord
from crcdash.compute.context import Context, resumable
from crcdash.compute.jobs import CHUNK_SECONDS, Job
from crcdash.compute.progress import Stage
from crcdash.fingerprint import code_version, fingerprint
from crcdash.inference.likelihood import Likelihood, whitening
from crcdash.inference.smc import Sampler
from crcdash.models.simulator import ExactSimulator
from crcdash.surrogates.ensemble import SECONDS_PER_PAIR, Surrogates

RUNS = 6

_STREAM = 200
_USUAL_MOVES = 200
_JACOBIAN_TO_MEAN = 2.5


@dataclass(frozen=True)
class Draws:
    by_run: Floats
    """(runs, draws, parameters)."""
    reached_the_posterior: bool

    @property
    def sets(self) -> Floats:
        """The runs take turns, so that the first few sets stand for all."""
        return self.by_run.swapaxes(0, 1).reshape(-1, self.by_run.shape[2])


@dataclass(frozen=True)
class Posterior:
    sets: Floats
    outputs: Floats
    """Simulated, or NaN."""
    surrogates: Surrogates
    """Those that it was drawn with."""
    record: PosteriorRecord


def _seconds_per_particle(plan: Plan, training_sets: int, exact_seconds: float) -> float:
    return (
        _JACOBIAN_TO_MEAN * SECONDS_PER_PAIR * training_sets * len(plan.outputs)
        + exact_seconds
        + 2e-5
    )


def seconds_left(plan: Plan, training_sets: int, exact_seconds: float = 0.0) -> float:
    moves = _USUAL_MOVES * plan.study.settings.draws
    return moves * _seconds_per_particle(plan, training_sets, exact_seconds)


def draw(
    context: Context,
    plan: Plan,
    surrogates: Surrogates,
    covariance: Floats | float = 0.0,
    exact: ExactSimulator | None = None,
    runs: int = RUNS,
) -> Draws:
    """`covariance` is that of the surrogates' errors."""
    matrix = whitening(plan.objectives, covariance)
    likelihood = Likelihood(
        plan.prior, plan.objectives.targets, matrix, surrogates, exact.expected if exact else None
    )
    count = -(-plan.study.settings.draws // RUNS)
    seconds = count * _seconds_per_particle(
        plan, len(surrogates.training_inputs), exact.exact_cost.seconds_per_set if exact else 0
    )
    steps = max(int(CHUNK_SECONDS / (seconds + 1e-3)), 1)

    def job(number: int) -> Job[Sampler]:
        seed = (plan.study.seed, _STREAM, len(surrogates.training_inputs), number)
        key = fingerprint(seed, matrix, code_version(crcdash.inference), surrogates.digest)
        advance = partial(_advance, likelihood, count, seed, steps)
        state = yield from resumable(
            context.checkpoints, key, advance, steps * seconds, _is_finished
        )
        return Sampler.from_arrays(state)

    samplers = context.run(Stage.POSTERIOR, map(job, range(runs)))
    by_run = np.array([likelihood.sets(sampler.particles.scores) for sampler in samplers])
    return Draws(by_run, all(sampler.beta == 1 for sampler in samplers))


def _is_finished(state: Arrays) -> bool:
    return Sampler.from_arrays(state).is_finished


def _advance(
    likelihood: Likelihood, count: int, seed: tuple[int, ...], steps: int, state: Arrays | None
) -> Arrays:
    if state is None:
        sampler = Sampler.from_prior(likelihood, count, len(likelihood.prior.priors), seed)
    else:
        sampler = Sampler.from_arrays(state)
    for _ in range(steps):
        if not sampler.is_finished:
            sampler = sampler.stepped(likelihood, seed)
    return sampler.to_arrays()


def posterior_of(
    plan: Plan,
    draws: Draws,
    outputs: Floats,
    surrogates: Surrogates,
    covariance: Floats | None,
    simulations: int,
) -> Posterior:
    """With no `covariance`, it was drawn on an exact engine."""
    from crcdash.inference.diagnostics import effective_size, r_hats

    free, size = draws.by_run[..., plan.bounds.free], plan.study.settings.draws
    errors = np.zeros(len(plan.outputs)) if covariance is None else np.sqrt(covariance.diagonal())
    record = PosteriorRecord(
        on="exact" if covariance is None else "surrogates",
        runs=len(free),
        draws=size,
        distinct_draws=len(np.unique(draws.sets[:size], axis=0)),
        effective_size=min(effective_size(free), size),
        r_hats=dict(zip(plan.free_names, r_hats(free).tolist(), strict=True)),
        reached_the_posterior=draws.reached_the_posterior,
        simulations=simulations,
        surrogate_errors={
            o.key: error for o, error in zip(plan.outputs, errors.tolist(), strict=True) if o.group
        },
    )
    return Posterior(draws.sets[:size], outputs[:size], surrogates, record)
