"""The posterior as the sampler sees it: over normal scores, in which the prior is standard
normal."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from crcdash.arrays import Flags, Floats
from crcdash.study.objectives import Objectives
from crcdash.study.priors import JointPrior
from crcdash.surrogates.ensemble import Surrogates

_DIFFERENCE = 1e-4


def whitening(objectives: Objectives, surrogate_covariance: Floats | float = 0.0) -> Floats:
    """(outputs, fitted): turns misses into independent standard normal residuals."""
    fitted = objectives.fitted
    errors = objectives.standard_errors[fitted]
    extra = np.broadcast_to(surrogate_covariance, (len(fitted),) * 2)[np.ix_(fitted, fitted)]
    factor = np.linalg.cholesky(np.eye(len(errors)) + extra / np.outer(errors, errors))
    matrix = np.zeros((len(fitted), len(errors)))
    matrix[fitted] = np.linalg.inv(factor).T / errors[:, None]
    return matrix


def error_covariance(objectives: Objectives, first: Floats, second: Floats) -> Floats:
    """Of the surrogates' errors, from how far two independent runs of each set were from them.

    The runs' own noise cancels in the product. Give one run twice if there is no other.
    """
    fitted = objectives.fitted
    scale = np.where(fitted, objectives.standard_errors, 1.0)
    first, second = (np.where(fitted, errors / scale, 0) for errors in (first, second))
    usable = np.isfinite(first + second).all(axis=1)
    products = first[usable].T @ second[usable] / max(usable.sum(), 1)
    sizes, directions = np.linalg.eigh((products + products.T) / 2)
    return (directions * np.maximum(sizes, 0)) @ directions.T * np.outer(scale, scale)


@dataclass(frozen=True)
class Likelihood:
    prior: JointPrior
    targets: Floats
    whitening: Floats
    surrogates: Surrogates
    exact: Callable[[Floats], Floats] | None
    """Where there is an exact engine, the surrogates only suggest moves."""

    def sets(self, scores: Floats) -> Floats:
        return self.prior.sets(ndtr(scores))

    def linearised(self, scores: Floats) -> tuple[Floats, Floats, Flags]:
        """Residuals (points, fitted), their slopes (points, fitted, scores), and which are
        usable."""
        sets, box, free = self.sets(scores), self.surrogates.box, self.prior.bounds.free
        outputs, jacobians = self.surrogates.predict_with_jacobian(sets)
        if self.exact:
            outputs = self.exact(sets)
        stretch = (box.to_unit(self.sets(scores + _DIFFERENCE)) - box.to_unit(sets))[
            :, free
        ] / _DIFFERENCE
        residuals = np.where(self.whitening.any(axis=1), outputs - self.targets, 0) @ self.whitening
        usable = np.isfinite(residuals).all(axis=1) & ~self.surrogates.would_fail(sets)
        jacobians = self.whitening.T @ (jacobians[..., free] * stretch[:, None, :])
        return np.nan_to_num(residuals), np.nan_to_num(jacobians), usable
