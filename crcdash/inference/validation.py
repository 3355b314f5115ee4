"""Checking a posterior that was drawn on a surrogate against simulations that it has not seen."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from crcdash.arrays import Flags, Floats
from crcdash.inference.likelihood import SurrogateLikelihood, residuals_of
from crcdash.study.objectives import Objectives

MAX_LIKELIHOOD_ERROR = 0.32
"""An error of standard deviation s in the log likelihood shifts no marginal by more than about
0.4 s in Kolmogorov-Smirnov distance, and one that is not lined up with it by far less."""
_SHIFT_PER_ERROR = 0.18
_MAX_ROUGH_ERROR = 0.8
"""On the microsimulation, it widens the draws' outputs by about a sixth."""
_MAX_SQUARE = 4
"""One draw in a thousand, however wrong, cannot spoil the rest."""
_Z_OF_OUTLIER, _MIN_OUTLIERS = 5, 3
MIN_P_OF_FIT = 0.005
_MAX_UNDERWEIGHT = 1.5
"""In log likelihood: a good set whose density the surrogate has over four times too low."""
MIN_DRAWS, _MAX_DRAWS_SHIFTED = 8, 1_500
_MAX_SHIFT, _Z_OF_SHIFT = 0.15, 3
"""A shift counts once it is this many standard errors past so many posterior deviations."""


@dataclass(frozen=True)
class Check:
    likelihood_error: float
    """The standard deviation, over the draws, of the error in their log likelihood."""
    lost_sets: int
    """Simulated sets that fit as well as the draws do, where the draws are too few or absent."""
    rejected_sets: int
    """Simulations that failed, among sets that could be draws."""
    misfit: float
    """The chi-square of the best draw."""
    fitted: int
    marginal_shift: float = np.inf
    """With noise: how far the error may move a marginal, in Kolmogorov-Smirnov distance."""

    def is_within(self, error: float) -> bool:
        """A larger error does no more harm if it is so rough that it averages out of the
        marginals, as it does over many parameters."""
        is_rough = self.marginal_shift <= _SHIFT_PER_ERROR * error
        return self.likelihood_error <= (_MAX_ROUGH_ERROR if is_rough else error)

    @property
    def fits_the_targets(self) -> bool:
        """If not, the targets conflict, or the region that does fit has not been found."""
        return fits_the_targets(self.misfit, self.fitted)


def fits_the_targets(misfit: float, targets: int) -> bool:
    return bool(chdtrc(targets, misfit) >= MIN_P_OF_FIT)


def check_draws(
    likelihood: SurrogateLikelihood,
    objectives: Objectives,
    draws: Floats,
    sets: Floats,
    outputs: Floats,
    is_draw: Flags,
    is_new: Flags,
    noise: Floats | None,
) -> Check:
    """Judge the `draws` by every simulation so far.

    Args:
        is_draw: The simulations of sets that were drawn from this posterior.
        is_new: Those, and the others that the surrogate has not learnt from.
        noise: One run's, in standard errors, if it matters.
    """
    surrogate, observed = likelihood.surrogate, residuals_of(objectives, outputs)
    works, believed = np.isfinite(observed).all(axis=1), likelihood.log_likelihoods(sets)
    at_draws = surrogate.evaluate(draws)
    residuals = surrogate.residuals(at_draws.latent)
    lowest = float(np.quantile(likelihood.log_likelihoods(draws), 0.02))
    rejected = int((~works & (believed > lowest - 2)).sum())
    misfit, is_draw = float((residuals**2).sum(axis=1).min()), is_draw & works
    if is_draw.sum() < MIN_DRAWS:
        return Check(np.inf, 0, rejected, misfit, observed.shape[1])
    if noise is not None:
        # One noisy run says little of its likelihood, so the surrogate's own variance gives the
        # error, and the runs together test that for a shift and for a better fit in the tails.
        rotated = (residuals @ surrogate.components) ** 2 + at_draws.variances
        squares = (at_draws.variances * rotated).sum(axis=1)
        error = np.sqrt(np.minimum(squares, _MAX_SQUARE).mean())
        proven = _proven_shift(likelihood, draws, sets[is_draw], observed[is_draw])
        # A few wild draws move no marginal, but they do widen the outputs.
        is_tame = squares.mean() <= _MAX_ROUGH_ERROR**2
        shift = max(_marginal_shift(likelihood, draws), proven) if is_tame else np.inf
        tails = is_new & works & (believed < lowest) & (believed > lowest - 3 * sets.shape[1] - 10)
        lost = _proven_better(likelihood, sets[tails], observed[tails])
        lost += _plainly_mispredicted(likelihood, sets[works], observed[works], noise, lowest)
        return Check(float(max(error, proven)), lost, rejected, misfit, observed.shape[1], shift)
    true = -0.5 * (observed**2).sum(axis=1)
    errors = true - believed
    is_good = works & (true > lowest + min(np.median(errors[is_draw]), 0))
    is_lost = is_good & (errors - np.median(errors[is_draw]) > _MAX_UNDERWEIGHT)
    is_lost[is_good] |= ~_is_among(likelihood, draws, sets[is_good])
    error = float(errors[is_draw].std(ddof=1))
    return Check(error, int(is_lost.sum()), rejected, misfit, observed.shape[1])


def _is_among(likelihood: SurrogateLikelihood, draws: Floats, sets: Floats) -> Flags:
    """Whether a straight path to one of the nearest draws stays nearly as likely as its ends. A
    set that the prior makes remote is excused."""
    from scipy.spatial import KDTree

    prior, inputs = likelihood.prior, likelihood.surrogate.kernel.inputs
    if not len(sets):
        return np.zeros(0, bool)
    whitening = np.linalg.pinv(np.linalg.cholesky(_covariance(inputs(draws)))).T
    nearest = draws[KDTree(inputs(draws) @ whitening).query(inputs(sets) @ whitening, 3)[1]]
    midpoints = prior.bounds.from_unit(
        (prior.bounds.to_unit(sets)[:, None] + prior.bounds.to_unit(nearest)) / 2
    )
    between = likelihood.log_likelihoods(midpoints.reshape(-1, sets.shape[1])).reshape(-1, 3)
    distances = np.linalg.norm((inputs(sets) - inputs(nearest[:, 0])) @ whitening, axis=1)
    is_joined = between.max(axis=1) > likelihood.log_likelihoods(sets) - 5
    is_remote = (prior.scores(sets) ** 2).sum(axis=1) > 3 * len(prior.priors) + 6
    return is_joined | is_remote | (distances < 1 + len(prior.priors) ** 0.5)


def _covariance(inputs: Floats) -> Floats:
    return np.atleast_2d(np.cov(inputs.T)) + 1e-12 * np.eye(inputs.shape[1])


def _marginal_shift(likelihood: SurrogateLikelihood, draws: Floats) -> float:
    """The largest, to first order, that nine in ten of the surrogate's possible errors cause."""
    surrogate, draws = likelihood.surrogate, draws[:_MAX_DRAWS_SHIFTED]
    residuals = surrogate.residuals(surrogate.evaluate(draws).latent) @ surrogate.components
    errors = surrogate.possible_errors(draws, 50, np.random.default_rng(0))
    gains = np.einsum("dc,cde->de", residuals, errors)
    gains = (gains - gains.mean(axis=0)) / len(draws)
    free = draws[:, likelihood.prior.bounds.free]
    shifts = [np.abs(gains[np.argsort(values)].cumsum(axis=0)).max(axis=0) for values in free.T]
    return float(np.quantile(np.max(shifts, axis=0), 0.9))


def _proven_shift(
    likelihood: SurrogateLikelihood, draws: Floats, sets: Floats, observed: Floats
) -> float:
    """How far the runs' mean errors would move a parameter, in its posterior deviations, if that
    is beyond doubt. Each run's error gives one Gauss-Newton step."""
    surrogate, prior = likelihood.surrogate, likelihood.prior
    errors = observed - surrogate.residuals(surrogate.evaluate(sets).latent)
    jacobians = likelihood.linearised(prior.scores(sets))[1][:, :-1]
    curvatures = jacobians.mT @ jacobians + np.eye(jacobians.shape[2])
    gradients = jacobians.mT @ (errors @ surrogate.components)[..., None]
    steps = np.linalg.solve(curvatures, gradients)[..., 0] / prior.scores(draws).std(axis=0)
    margins = _Z_OF_SHIFT * steps.std(axis=0, ddof=1) / len(steps) ** 0.5
    shifts = np.abs(steps.mean(axis=0))
    return float(np.max(2 * shifts, initial=0, where=shifts - margins > _MAX_SHIFT))


def _plainly_mispredicted(
    likelihood: SurrogateLikelihood, sets: Floats, observed: Floats, noise: Floats, lowest: float
) -> int:
    """Runs that fit, where the surrogate is out by more than noise explains. It takes a jump in the
    outputs for more noise, so its own variance cannot show this."""
    surrogate = likelihood.surrogate
    errors = np.abs(observed - surrogate.residuals(surrogate.evaluate(sets).latent))
    is_good = -0.5 * (observed**2 / (1 + noise**2)).sum(axis=1) > lowest
    count = int((is_good & (errors > 1 + _Z_OF_OUTLIER * noise).any(axis=1)).sum())
    return count if count >= _MIN_OUTLIERS else 0


def _proven_better(likelihood: SurrogateLikelihood, sets: Floats, observed: Floats) -> int:
    """The number of these sets, if together they plainly fit better than was predicted."""
    if len(sets) < MIN_DRAWS:
        return 0
    predicted = likelihood.surrogate.residuals(likelihood.surrogate.evaluate(sets).latent)
    gains = (predicted * (predicted - observed)).sum(axis=1)
    least = gains.mean() - _Z_OF_SHIFT * gains.std(ddof=1) / len(gains) ** 0.5
    return len(sets) if least > _MAX_UNDERWEIGHT else 0
