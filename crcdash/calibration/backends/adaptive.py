"""A posterior in rounds: draw it on the surrogate, simulate in and beyond it, check, and refit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from crcdash.arrays import Floats
from crcdash.calibration.backends import direct, reweighting
from crcdash.calibration.backends.history import History
from crcdash.calibration.backends.posterior_rounds import (
    WITH_NOISE,
    different,
    draws_and_wider,
    likelihood_from,
    next_round,
    noise_in_errors,
    policy_for,
)
from crcdash.calibration.stages import sampling
from crcdash.calibration.stages.sampling import Draws, Posterior
from crcdash.compute.progress import Stage
from crcdash.inference.importance import resampled
from crcdash.inference.likelihood import SurrogateLikelihood
from crcdash.inference.limits import MIN_DEGREES_OF_FREEDOM
from crcdash.inference.validation import Check, check_draws

_ERROR_AIMED_AT = 0.2
_MIN_ROUNDS, _MIN_ROUND_SIZE = 2, 20
_MAX_CHECK, _MAX_NOISY_CHECK = 120, 200
_REPEATS_BEFORE_WEIGHING = 100
"""Weights on the model assume that its noise is known."""


def adaptive_posterior(history: History, kept_back: int) -> Posterior:
    """Go on until the draws pass their check, or only `kept_back` is left of the budget."""
    plan, start, checks = history.plan, history.budget.spent, list[Check]()
    usable: SurrogateLikelihood | None = None
    needs_the_model = False
    while True:
        if needs_the_model and (posterior := _on_the_model(history, usable, kept_back, start)):
            return posterior
        is_noisy = noise_in_errors(history) is not None
        if is_noisy and checks and history.budget.left - kept_back > 4 * MIN_DEGREES_OF_FREEDOM:
            history.measure_noise(Stage.POSTERIOR, MIN_DEGREES_OF_FREEDOM)
        size, is_final = _next_size(history, checks, history.budget.left - kept_back, start)
        likelihood = likelihood_from(history)
        draws, wide = draws_and_wider(history, likelihood, is_final)
        is_lost = bool(checks) and not checks[-1].fits_the_targets
        drawn, *others = next_round(history, likelihood, draws.sets, wide, size, is_final, is_lost)
        before = len(history.sets)
        outputs = history.simulate(Stage.POSTERIOR, np.vstack([drawn, *others]))
        rows = np.arange(len(history.sets)) - before
        runs = history.sets, history.outputs, (rows >= 0) & (rows < len(drawn)), rows >= 0
        check = check_draws(
            likelihood, plan.objectives, draws.sets, *runs, noise_in_errors(history)
        )
        checks.append(check)
        if check.fits_the_targets and check.likelihood_error <= reweighting.MAX_ERROR:
            usable = likelihood
        needs_the_model = _has_stalled(checks)
        if not is_final:
            continue
        is_flawed = check.rejected_sets or not sampling.has_converged(plan, draws)
        if is_flawed and (posterior := _on_the_model(history, usable, kept_back, start)):
            return posterior
        left = history.budget.left - kept_back
        if _is_good(check, _ERROR_AIMED_AT) or left < 2 * _MIN_ROUND_SIZE:
            return _finished(history, likelihood, draws, check, outputs[: len(drawn)], left, start)


def _on_the_model(
    history: History, usable: SurrogateLikelihood | None, kept_back: int, start: int
) -> Posterior | None:
    """By importance weights, if the budget and the noise allow."""

    def method() -> Callable[[], Posterior] | None:
        left = history.budget.left - kept_back
        if direct.is_possible(history, left):
            return partial(direct.direct_posterior, history, kept_back, start)
        size = reweighting.size_for(history, left)
        if usable and size and noise_in_errors(history) is None:
            return partial(reweighting.reweighted_posterior, history, usable, size, start)
        return None

    if method():
        history.measure_noise(Stage.POSTERIOR, _REPEATS_BEFORE_WEIGHING)
    return draw() if (draw := method()) else None


def _next_size(history: History, checks: list[Check], left: int, start: int) -> tuple[int, bool]:
    """Of the next round, and whether it is to check the final draws."""
    policy, known = policy_for(history), len(history.sets)
    growth = WITH_NOISE.growth if _has_stalled(checks) else policy.growth
    size = max(int(growth * (history.budget.spent - start)), _MIN_ROUND_SIZE, history.round_size)
    # A jump can spoil a twentieth of the draws, which only a large check would see.
    for_check = int(np.clip(left // 8, _MIN_ROUND_SIZE, _MAX_CHECK))
    if noise_in_errors(history) is not None:
        size, for_check = (
            max(size, known // 4),
            int(np.clip(known // 8, _MIN_ROUND_SIZE, _MAX_NOISY_CHECK)),
        )
        # The error falls as the root of the simulations.
        ratio = min(checks[-1].likelihood_error / _ERROR_AIMED_AT, 3) if checks else 2
        history.expect(Stage.POSTERIOR, known * max(ratio**2 - 1, 0) + for_check)
    is_ready = len(checks) >= _MIN_ROUNDS and _is_good(checks[-1], policy.error_when_ready)
    if is_ready or left < for_check + _MIN_ROUND_SIZE // 2:
        return max(min(for_check, left), 0), True
    return min(size, left - for_check), False


def _is_good(check: Check, error: float) -> bool:
    return check.is_within(error) and not check.lost_sets and check.fits_the_targets


def _has_stalled(checks: list[Check]) -> bool:
    """Whether three more rounds have not halved the error, or have not cured another fault."""
    if len(checks) < 5 or _is_good(checks[-1], 1.5 * _ERROR_AIMED_AT):
        return False
    recent, earlier = (min(c.likelihood_error for c in part) for part in (checks[-3:], checks[:-3]))
    return recent > earlier / 2 or max(c.likelihood_error for c in checks[-3:]) <= _ERROR_AIMED_AT


def _finished(
    history: History,
    likelihood: SurrogateLikelihood,
    draws: Draws,
    check: Check,
    outputs: Floats,
    left: int,
    start: int,
) -> Posterior:
    """If the model rejects sets that could be draws, every draw is tried, budget allowing."""
    sets = different(draws.sets)
    if check.rejected_sets and left >= len(sets) - len(outputs):
        outputs = np.vstack([outputs, history.simulate(Stage.POSTERIOR, sets[len(outputs) :])])
        check = replace(check, rejected_sets=0)
    known = {row.tobytes(): values for row, values in zip(sets, outputs, strict=False)}
    unknown = np.full(outputs.shape[1], np.nan)
    simulated = np.array([known.get(row.tobytes(), unknown) for row in draws.sets])
    was_tried = np.array([row.tobytes() in known for row in draws.sets])
    is_rejected = was_tried & np.isnan(simulated).all(axis=1)
    rows = np.arange(history.plan.study.settings.draws)
    if 0 < is_rejected.sum() < len(is_rejected):
        rows = resampled(np.where(is_rejected, -np.inf, 0.0), len(rows), history.rng(2))
    spent = history.budget.spent - start
    return sampling.on_surrogate(history.plan, likelihood, draws, rows, simulated, check, spent)
