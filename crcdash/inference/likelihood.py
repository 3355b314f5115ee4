"""The posterior as the sampler sees it: over normal scores, in which the prior is standard normal.

Each target is normal, with its standard error.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from crcdash.arrays import Flags, Floats
from crcdash.study.objectives import Objectives
from crcdash.study.priors import JointPrior
from crcdash.surrogates.ensemble import Surrogates
from crcdash.surrogates.local import LocalSurrogate, Prediction

_DIFFERENCE = 1e-4


def residuals_of(objectives: Objectives, outputs: Floats) -> Floats:
    """(sets, fitted): each fitted output's distance from its target, in standard errors."""
    return ((outputs - objectives.targets) / objectives.standard_errors)[:, objectives.fitted]


def log_likelihoods(objectives: Objectives, outputs: Floats) -> Floats:
    """Of simulated outputs with no noise. A simulation that failed has none."""
    values = -0.5 * (residuals_of(objectives, outputs) ** 2).sum(axis=1)
    return np.where(np.isnan(values), -np.inf, values)


def _stretch(prior: JointPrior, inputs: Callable[[Floats], Floats], scores: Floats) -> Floats:
    """How fast each of a surrogate's inputs moves with its own score."""
    here, there = (inputs(prior.sets(ndtr(each))) for each in (scores, scores + _DIFFERENCE))
    return (there - here) / _DIFFERENCE


@dataclass(frozen=True)
class ExactLikelihood:
    """From an exact engine. The surrogates only suggest moves."""

    prior: JointPrior
    objectives: Objectives
    expected: Callable[[Floats], Floats]
    surrogates: Surrogates

    def linearised(self, scores: Floats) -> tuple[Floats, Floats, Flags]:
        sets, free = self.prior.sets(ndtr(scores)), self.prior.bounds.free
        fitted, errors = self.objectives.fitted, self.objectives.standard_errors
        residuals = residuals_of(self.objectives, self.expected(sets))
        jacobians = (self.surrogates.predict_with_jacobian(sets)[1] / errors[:, None])[:, fitted]
        stretch = _stretch(self.prior, self.surrogates.box.to_unit, scores)
        jacobians = (jacobians * stretch[:, None, :])[..., free]
        return (
            np.nan_to_num(residuals),
            np.nan_to_num(jacobians),
            np.asarray(np.isfinite(residuals).all(axis=1)),
        )


@dataclass(frozen=True)
class SurrogateLikelihood:
    """From a surrogate in units of the standard errors, with each point's own variance added."""

    prior: JointPrior
    surrogate: LocalSurrogate
    power: float = 1.0
    """Below 1, it gives a wider posterior."""
    spread: float = 1.0
    """Above 1, it gives a wider prior, which gathers at the bounds."""

    def linearised(self, scores: Floats) -> tuple[Floats, Floats, Flags]:
        scores = self.spread * scores
        sets, surrogate = self.prior.sets(ndtr(scores)), self.surrogate
        prediction = surrogate.evaluate(sets, with_jacobians=True)
        residuals, slopes = self._residuals(prediction), self._slopes(prediction)
        stretch = self.spread * _stretch(self.prior, surrogate.kernel.inputs, scores)
        jacobians = surrogate.components.T @ (prediction.jacobians * slopes[..., None])
        jacobians *= stretch[:, None, :] / np.sqrt(1 + prediction.variances)[..., None]
        jacobians = jacobians[..., self.prior.bounds.free[surrogate.kernel.box.free]]
        jacobians = np.pad(jacobians, ((0, 0), (0, 1), (0, 0)))
        root = self.power**0.5
        return root * residuals, root * jacobians, ~surrogate.would_fail(sets)

    def log_likelihoods(self, sets: Floats) -> Floats:
        return -0.5 * (self._residuals(self.surrogate.evaluate(sets)) ** 2).sum(axis=1)

    def _residuals(self, prediction: Prediction) -> Floats:
        """Whitened. The last is the root of the log determinant, so that squares sum it too."""
        rotated = self._blended(prediction, prediction.latent) @ self.surrogate.components
        determinant = np.log1p(prediction.variances).sum(axis=1)
        return np.column_stack([rotated / np.sqrt(1 + prediction.variances), determinant**0.5])

    def _slopes(self, prediction: Prediction) -> Floats:
        here, there = (self._blended(prediction, prediction.latent + h) for h in (0, _DIFFERENCE))
        return (there - here) / _DIFFERENCE

    def _blended(self, prediction: Prediction, latent: Floats) -> Floats:
        """A target's error is normal on the output's scale, and the surrogate's on the latent one.
        So the residual is taken on the scale of whichever error is the larger."""
        share = 1 / (1 + prediction.variances @ (self.surrogate.components**2).T)
        return share * self.surrogate.residuals(latent) + (1 - share) * latent
