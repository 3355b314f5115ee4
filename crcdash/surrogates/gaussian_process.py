"""A fitted Gaussian process, stored small: hyperparameters and weights, with no Cholesky factor."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crcdash.arrays import Arrays, Floats
from crcdash.study.settings import BasisName
from crcdash.surrogates.covariance import Correlation
from crcdash.surrogates.transforms import Transform, transform_from


@dataclass(frozen=True)
class GaussianProcess:
    """One output's posterior mean: a basis plus a kernel term (equation 4 of Sai et al., 2019).

    Inputs are points of the unit cube; all else is on the scale of `transform`.
    """

    transform: Transform
    correlation: Correlation
    length_scales: Floats
    variance: float
    noise: float
    coefficients: Floats
    """The constant, then a slope for each input if the basis is linear."""
    weights: Floats
    """(training points,): the weight of each point's correlation."""

    @property
    def basis(self) -> BasisName:
        return "linear" if len(self.coefficients) > 1 else "constant"

    def trend(self, queries: Floats) -> Floats:
        return basis_matrix(queries, self.basis) @ self.coefficients

    def latent_mean(self, queries: Floats, training_inputs: Floats) -> Floats:
        return self.trend(queries) + self.correlation.weighted_sums(
            queries / self.length_scales, training_inputs / self.length_scales, self.weights
        )

    def predict(self, queries: Floats, training_inputs: Floats) -> Floats:
        return self.transform.inverse(self.latent_mean(queries, training_inputs))

    def predict_with_jacobian(
        self, queries: Floats, training_inputs: Floats
    ) -> tuple[Floats, Floats]:
        """The predictions, and their gradients (queries, inputs)."""
        sums, gradients = self.correlation.weighted_sums_and_gradients(
            queries / self.length_scales, training_inputs / self.length_scales, self.weights
        )
        latent, inverse = self.trend(queries) + sums, self.transform.inverse
        gradients = gradients / self.length_scales + (
            self.coefficients[1:] if self.basis == "linear" else 0
        )
        return inverse(latent), gradients * (
            (inverse(latent + 1e-5) - inverse(latent - 1e-5)) / 2e-5
        )[:, None]

    def to_arrays(self) -> Arrays:
        return self.transform.to_arrays() | {
            "kernel": np.array(self.correlation.kernel),
            "mixture": np.array(self.correlation.mixture),
            "length_scales": self.length_scales,
            "variance": np.array(self.variance),
            "noise": np.array(self.noise),
            "coefficients": self.coefficients,
            "weights": self.weights,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(
            transform=transform_from(arrays),
            correlation=Correlation(arrays["kernel"].item(), arrays["mixture"].item()),
            length_scales=arrays["length_scales"],
            variance=arrays["variance"].item(),
            noise=arrays["noise"].item(),
            coefficients=arrays["coefficients"],
            weights=arrays["weights"],
        )


def basis_matrix(inputs: Floats, basis: BasisName) -> Floats:
    ones = np.ones((len(inputs), 1))
    return np.hstack([ones, inputs]) if basis == "linear" else ones
