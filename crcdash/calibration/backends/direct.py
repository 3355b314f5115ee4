"""A posterior by importance sampling on the model itself, where no surrogate will do."""

import numpy as np
from scipy.special import logsumexp, ndtr

from crcdash.arrays import Floats
from crcdash.calibration.backends.history import History
from crcdash.calibration.posterior_record import MAX_PARETO_K
from crcdash.calibration.stages.sampling import Posterior, weighted
from crcdash.compute.progress import Stage
from crcdash.inference import importance
from crcdash.inference.importance import Mixture
from crcdash.inference.likelihood import residuals_of
from crcdash.inference.validation import fits_the_targets

# A mixture of kernels follows a posterior well in only a few dimensions, given enough runs.
_MAX_PARAMETERS, _MIN_RUNS_PER_PARAMETER, _MIN_RUNS = 6, 250, 800
_MAX_NOISE_SHARE = 0.4
"""Of a target's variance. Beyond a half, the weights would have no finite variance."""
_ROUND_SIZE = 200
ON_THE_MODEL = (
    "The surrogate cannot follow this model, so the draws are being weighed on the model."
)
_EFFECTIVE_SHARE_AIMED_AT = 0.7


def is_possible(history: History, left: int) -> bool:
    free = len(history.plan.free_names)
    is_affordable = left >= max(_MIN_RUNS_PER_PARAMETER * free, _MIN_RUNS)
    is_quiet = _noise_shares(history).max() <= _MAX_NOISE_SHARE
    return free <= _MAX_PARAMETERS and is_affordable and bool(is_quiet)


def _noise_shares(history: History) -> Floats:
    objectives = history.plan.objectives
    return (history.noise / objectives.standard_errors)[objectives.fitted] ** 2


def direct_posterior(history: History, kept_back: int, start: int) -> Posterior:
    """Every draw is a set that was simulated. `start` is what had been spent before the rounds."""
    plan, prior, first = history.plan, history.plan.prior, len(history.sets)
    wanted, fitted = plan.study.settings.draws, int(plan.objectives.fitted.sum())
    # With noise of variance v, a normal likelihood of variance se² − v is unbiased.
    variances = 1 - _noise_shares(history)
    proposals: list[tuple[int, Mixture]] = []
    scores, densities = prior.scores(history.sets), np.empty((0, 0))
    history.expect(Stage.POSTERIOR, 2 * wanted, ON_THE_MODEL)
    while True:
        residuals = residuals_of(plan.objectives, history.outputs)
        values = np.nan_to_num(-0.5 * (residuals**2 / variances).sum(axis=1), nan=-np.inf)
        misfit = float(np.nanmin((residuals**2).sum(axis=1)))
        is_found, left = fits_the_targets(misfit, fitted), history.budget.left - kept_back
        # Earlier simulations came from no known density, so they only show where to look.
        sample, weights = scores, values + importance.log_prior(scores)
        if proposals:
            own = weights[first:] - logsumexp(densities, axis=0)
            is_enough = np.isfinite(own).any() and (
                importance.effective_size(own) >= _EFFECTIVE_SHARE_AIMED_AT * wanted
            )
            if left <= 0 or (is_found and is_enough and importance.pareto_k(own) <= MAX_PARETO_K):
                break
            if np.isfinite(own).sum() > _ROUND_SIZE / 4:
                sample, weights = scores[first:], own
        rng = history.rng(3)
        peaks = importance.round_peaks(scores, values, 0.05 if is_found else 0.4)
        proposal = importance.proposal_for(sample, weights, peaks, 0.15 if is_found else 0.7, rng)
        new = proposal.draw(min(max(_ROUND_SIZE, history.round_size, len(scores) // 12), left), rng)
        history.simulate(Stage.POSTERIOR, prior.sets(ndtr(new)))
        earlier = np.array([np.log(n) + each.log_density(new) for n, each in proposals])
        scores = np.vstack([scores, new])
        latest = np.log(len(new)) + proposal.log_density(scores[first:])
        densities = (
            np.vstack([np.hstack([densities, earlier]), latest]) if proposals else latest[None]
        )
        proposals.append((len(new), proposal))

    return weighted(
        plan,
        history.sets[first:],
        history.outputs[first:],
        own,
        history.rng(4),
        runs=len(proposals),
        effective_size=importance.effective_size(own),
        simulations=history.budget.spent - start,
        faults=() if is_found else ("misfit",),
    )
