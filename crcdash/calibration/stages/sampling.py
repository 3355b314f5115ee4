"""Independent runs of the posterior's sampler, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

import crcdash.inference
from crcdash.arrays import Arrays, Floats, Ints
from crcdash.calibration.plan import Plan
from crcdash.calibration.posterior_record import Fault, PosteriorRecord
from crcdash.compute.context import Context, resumable
from crcdash.compute.jobs import CHUNK_SECONDS, Job
from crcdash.compute.progress import Stage
from crcdash.fingerprint import code_version, fingerprint
from crcdash.inference.importance import pareto_k, peaks_among, resampled
from crcdash.inference.likelihood import ExactLikelihood, SurrogateLikelihood
from crcdash.inference.moves import Density
from crcdash.inference.smc import Sampler
from crcdash.inference.validation import MAX_LIKELIHOOD_ERROR, Check
from crcdash.models.simulator import ExactSimulator
from crcdash.surrogates.ensemble import SECONDS_PER_PAIR, Surrogates

RUNS = 6
USUAL_MOVES = 200
SECONDS_PER_LOCAL_PARTICLE = 4e-5

_STREAM = 200
_JACOBIAN_TO_MEAN = 2.5


@dataclass(frozen=True)
class Draws:
    by_run: Floats
    """(runs, draws, parameters)."""
    reached_the_posterior: bool

    @classmethod
    def of(cls, plan: Plan, samplers: Sequence[Sampler], spread: float = 1.0) -> Self:
        # Resampling leaves relatives side by side, and the first few draws must stand for all.
        order = np.random.default_rng(0).permutation(len(samplers[0].particles.scores))
        by_run = [plan.prior.sets(ndtr(spread * each.particles.scores[order])) for each in samplers]
        return cls(np.array(by_run), all(sampler.beta == 1 for sampler in samplers))

    @property
    def sets(self) -> Floats:
        """The runs take turns."""
        return self.by_run.swapaxes(0, 1).reshape(-1, self.by_run.shape[2])

    def thinned(self, count: int) -> Self:
        return replace(self, by_run=self.by_run[:, :count])


@dataclass(frozen=True)
class Posterior:
    sets: Floats
    outputs: Floats
    """Simulated, or NaN."""
    record: PosteriorRecord
    predicted: Floats | None = None
    """(draws, fitted): from the surrogate that it was drawn on, if there was one."""


def seconds_per_exact_particle(training_sets: int, outputs: int, exact_seconds: float) -> float:
    return _JACOBIAN_TO_MEAN * SECONDS_PER_PAIR * training_sets * outputs + exact_seconds + 2e-5


def draws_per_run(plan: Plan) -> int:
    return -(-plan.study.settings.draws // RUNS)


def has_converged(plan: Plan, draws: Draws) -> bool:
    return record_of(plan, draws, draws.sets, on="exact", simulations=0, faults=()).converged


def sample(
    context: Context,
    plan: Plan,
    runs: Sequence[tuple[Density, int]],
    identity: object,
    seconds_per_particle: float,
    stream: int = 0,
    landmarks: Floats | None = None,
) -> list[Sampler]:
    """A finished sampler for each likelihood and number of particles. `identity` tells these
    likelihoods from others in a checkpoint's key."""

    def job(number: int, likelihood: Density, count: int) -> Job[Sampler]:
        seed, seconds = (plan.study.seed, _STREAM, stream, number), count * seconds_per_particle
        steps = max(int(CHUNK_SECONDS / (seconds + 1e-3)), 1)
        key = fingerprint(seed, len(runs), count, code_version(crcdash.inference), identity)
        advance = partial(
            _advance, likelihood, (count, len(plan.free_names)), seed, steps, landmarks
        )
        state = yield from resumable(context.checkpoints, key, advance, steps * seconds, _is_over)
        return Sampler.from_arrays(state)

    return context.run(Stage.POSTERIOR, (job(number, *run) for number, run in enumerate(runs)))


def sample_local(
    context: Context, plan: Plan, runs: Sequence[tuple[SurrogateLikelihood, int]], known: Floats
) -> list[Sampler]:
    """The likelihoods share one surrogate, which has learnt from the `known` sets."""
    first, known = runs[0][0], np.unique(known, axis=0)
    identity = first.surrogate.weights, [likelihood.power for likelihood, _ in runs]
    scores = plan.prior.scores(known)
    landmarks = scores[peaks_among(scores, first.log_likelihoods(known))]
    return sample(context, plan, runs, identity, SECONDS_PER_LOCAL_PARTICLE, len(known), landmarks)


def _is_over(state: Arrays) -> bool:
    return Sampler.from_arrays(state).is_finished


def _advance(
    likelihood: Density,
    shape: tuple[int, int],
    seed: tuple[int, ...],
    steps: int,
    landmarks: Floats | None,
    state: Arrays | None,
) -> Arrays:
    sampler = Sampler.from_arrays(state) if state else Sampler.from_prior(likelihood, *shape, seed)
    for _ in range(steps):
        if not sampler.is_finished:
            sampler = sampler.stepped(likelihood, seed, landmarks)
    return sampler.to_arrays()


def on_exact_engine(
    context: Context, plan: Plan, model: ExactSimulator, surrogates: Surrogates
) -> Posterior:
    likelihood = ExactLikelihood(plan.prior, plan.objectives, model.expected, surrogates)
    sizes = len(surrogates.training_inputs), len(plan.outputs)
    seconds = seconds_per_exact_particle(*sizes, model.exact_cost.seconds_per_set)
    runs = [(likelihood, draws_per_run(plan))] * RUNS
    samplers = sample(context, plan, runs, surrogates.digest, seconds)
    draws = Draws.of(plan, samplers)
    sets = draws.sets[: plan.study.settings.draws]
    outputs = context.map(Stage.POSTERIOR, model.expected, model.exact_cost, sets)
    return Posterior(
        sets, outputs, record_of(plan, draws, sets, on="exact", simulations=0, faults=())
    )


def on_surrogate(
    plan: Plan,
    likelihood: SurrogateLikelihood,
    draws: Draws,
    rows: Ints,
    outputs: Floats,
    check: Check,
    simulations: int,
) -> Posterior:
    """These `rows` of the draws, whose simulated `outputs` are NaN where there are none."""
    sets, keys = draws.sets[rows], [output.key for output in plan.outputs if output.group]
    errors = np.sqrt((likelihood.surrogate.deviations(sets) ** 2).mean(axis=0))
    is_checked = np.isfinite(check.likelihood_error)
    found: dict[Fault, object] = {
        "unchecked": not is_checked,
        "error": is_checked and not check.is_within(MAX_LIKELIHOOD_ERROR),
        "lost": check.lost_sets,
        "rejected": check.rejected_sets,
        "misfit": not check.fits_the_targets,
    }
    record = record_of(
        plan,
        draws,
        sets,
        on="surrogates",
        simulations=simulations,
        faults=tuple(fault for fault, is_present in found.items() if is_present),
        surrogate_errors=dict(zip(keys, errors.tolist(), strict=True)),
        likelihood_error=check.likelihood_error if is_checked else None,
    )
    return Posterior(sets, outputs[rows], record, likelihood.surrogate.predict(sets))


def weighted(
    plan: Plan,
    sets: Floats,
    outputs: Floats,
    log_weights: Floats,
    rng: np.random.Generator,
    effective_size: float,
    **fields: Any,
) -> Posterior:
    """Draws from among simulated sets, by their importance weights. `fields` are the record's."""
    wanted = plan.study.settings.draws
    rows = rng.permutation(resampled(log_weights, wanted, rng))
    record = PosteriorRecord(
        on="simulator",
        draws=wanted,
        distinct_draws=len(np.unique(sets[rows], axis=0)),
        effective_size=min(effective_size, wanted),
        pareto_k=pareto_k(log_weights),
        **fields,
    )
    return Posterior(sets[rows], outputs[rows], record)


def record_of(plan: Plan, draws: Draws, sets: Floats, **fields: Any) -> PosteriorRecord:
    from crcdash.inference.diagnostics import effective_size, r_hats

    free = draws.by_run[..., plan.bounds.free]
    return PosteriorRecord(
        runs=len(free),
        draws=len(sets),
        distinct_draws=len(np.unique(sets, axis=0)),
        effective_size=min(effective_size(free), len(sets)),
        r_hats=dict(zip(plan.free_names, r_hats(free).tolist(), strict=True)),
        reached_the_posterior=draws.reached_the_posterior,
        **fields,
    )
