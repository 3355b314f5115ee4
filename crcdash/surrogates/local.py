"""A surrogate that is sharpest near the targets, and knows its own variance.

It is one Gaussian process for each principal component of the outputs. They share a kernel, and
so one decomposition serves them all, however many targets there are.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crcdash.arrays import Flags, Floats
from crcdash.study.parameters import Box
from crcdash.surrogates.transforms import Warp

_FAILED_NEIGHBOURS = 4
"""A set is expected to fail if this many nearest simulations all did. Fewer would carve holes
in the space of a model that fails at random."""


@dataclass(frozen=True)
class Kernel:
    """A squared exponential plus a linear term, on Box-Cox transforms of the free parameters."""

    box: Box
    length_scales: Floats
    powers: Floats
    """0 is a log scale, and 1 a linear one. A parameter that can be 0 or less is always linear."""
    oblique: Floats
    """One more direction along which it varies, over a length scale of 1. Ridges run across it."""
    linear: float
    """The variance of the linear term, against 1 for the rest."""
    noise_growth: float
    """How fast a simulation's noise is taken to grow with its distance from the targets."""

    def inputs(self, sets: Floats) -> Floats:
        """(sets, free), from -0.5 to 0.5."""
        low, high, values = (
            each[..., self.box.free] for each in (self.box.low, self.box.high, sets)
        )
        logs = np.log(np.divide(values, low, out=np.ones_like(values), where=low > 0))
        spans = np.log(np.divide(high, low, out=np.full_like(high, 2.0), where=low > 0))
        powers = np.where(np.abs(self.powers) < 1e-8, 1e-8, self.powers)
        warped = np.expm1(powers * logs) / np.expm1(powers * spans)
        return np.where(low > 0, warped, (values - low) / (high - low)) - 0.5

    @cached_property
    def projection(self) -> Floats:
        """(free, free + 1): to where every length scale is 1."""
        return np.column_stack([np.diag(1 / self.length_scales), self.oblique])

    def smooth_part(self, first: Floats, second: Floats) -> Floats:
        a, b = first @ self.projection, second @ self.projection
        squares = a @ b.T
        squares -= 0.5 * (a**2).sum(axis=1)[:, None]
        squares -= 0.5 * (b**2).sum(axis=1)
        return np.exp(squares, out=squares)

    def linear_part(self, first: Floats, second: Floats) -> Floats:
        return self.linear * (first @ second.T + 1)

    def diagonal(self, inputs: Floats) -> Floats:
        return 1 + self.linear * ((inputs**2).sum(axis=1) + 1)


@dataclass(frozen=True)
class OutputScale:
    """A transform of one output that is 0 at its target, where one unit is one `unit`."""

    warp: Warp
    target: float
    unit: float

    @cached_property
    def origin_and_slope(self) -> tuple[float, float]:
        step = 1e-4 * min(self.unit, abs(self.target) or self.unit)
        below, at, above = self.warp.forward(self.target + step * np.array([-1.0, 0, 1]))
        return at, (above - below) / (2 * step) * self.unit

    def forward(self, outputs: Floats) -> Floats:
        origin, slope = self.origin_and_slope
        return (self.warp.forward(outputs) - origin) / slope


class Prediction(NamedTuple):
    latent: Floats
    """(sets, targets), on each target's `OutputScale`."""
    variances: Floats
    """(sets, components): of the error in each principal component, in units squared."""
    jacobians: Floats
    """(sets, targets, free): of `latent`, by the kernel's inputs. It is empty unless asked for."""


@dataclass(frozen=True)
class LocalSurrogate:
    kernel: Kernel
    scales: tuple[OutputScale, ...]
    components: Floats
    """(targets, components), orthonormal."""
    inducing: Floats
    """(points, free): the inputs whose kernel functions span the fit."""
    features: Floats
    """(points, features): turns those functions into features whose weights are independent."""
    weights: Floats
    """(points, targets): of those functions, in `latent`."""
    weight_variances: Floats
    """(features, components)."""
    signal_variances: Floats
    unexplained: Floats
    """(components,): the variance that a model with no noise has beyond the fit."""
    offsets: Floats
    """(targets,): what the transforms take from the mean of a noisy output."""
    tried: Floats
    failed: Flags
    """The inputs of every simulation, and which of them failed."""

    def evaluate(self, sets: Floats, with_jacobians: bool = False) -> Prediction:
        inputs, kernel = self.kernel.inputs(sets), self.kernel
        smooth = kernel.smooth_part(inputs, self.inducing)
        functions = smooth + kernel.linear_part(inputs, self.inducing)
        squares = (functions @ self.features) ** 2
        beyond = np.maximum(kernel.diagonal(inputs) - squares.sum(axis=1), 0)
        variances = squares @ self.weight_variances + np.outer(beyond, self.signal_variances)
        jacobians = np.empty(0)
        if with_jacobians:
            moments = (smooth @ self._weighted_inducing).reshape(len(sets), len(self.scales), -1)
            moments -= (smooth @ self.weights)[..., None] * inputs[:, None, :]
            slopes = kernel.linear * self.weights.T @ self.inducing
            jacobians = moments @ (kernel.projection @ kernel.projection.T) + slopes
        return Prediction(functions @ self.weights, variances + self.unexplained, jacobians)

    @cached_property
    def _weighted_inducing(self) -> Floats:
        return (self.weights[:, :, None] * self.inducing[:, None, :]).reshape(len(self.weights), -1)

    def residuals(self, latent: Floats) -> Floats:
        """(sets, targets): the predicted means' distances from the targets, in units."""
        residuals = latent.copy()
        for columns, warp, (origin, slope, target, unit) in self._transformed:
            shifted = origin + np.clip(slope * latent[:, columns], -40, 40)
            residuals[:, columns] = (warp.inverse(shifted) - target) / unit
        return residuals + self.offsets

    @cached_property
    def _transformed(self) -> list[tuple[list[int], Warp, Floats]]:
        """The targets of each kind of transform together, as the sampler asks at every move."""
        groups = []
        for kind in sorted({scale.warp.kind for scale in self.scales} - {"none"}):
            alike = {at: s for at, s in enumerate(self.scales) if s.warp.kind == kind}
            warp = Warp(kind, *np.array([(s.warp.scale, s.warp.shift) for s in alike.values()]).T)
            figures = np.array([(*s.origin_and_slope, s.target, s.unit) for s in alike.values()])
            groups.append((list(alike), warp, figures.T))
        return groups

    def predict(self, sets: Floats) -> Floats:
        """(sets, targets): the mean outputs."""
        inputs = self.kernel.inputs(sets)
        functions = self.kernel.smooth_part(inputs, self.inducing)
        functions += self.kernel.linear_part(inputs, self.inducing)
        targets, units = np.array([(scale.target, scale.unit) for scale in self.scales]).T
        floors = [scale.warp.floor for scale in self.scales]
        return np.maximum(targets + units * self.residuals(functions @ self.weights), floors)

    def deviations(self, sets: Floats) -> Floats:
        """(sets, targets): the standard deviations of those predictions, near the targets."""
        variances = self.evaluate(sets).variances @ (self.components**2).T
        return np.sqrt(variances) * [scale.unit for scale in self.scales]

    def possible_errors(self, sets: Floats, count: int, rng: np.random.Generator) -> Floats:
        """(components, sets, count): draws of the smooth part of its error, in units."""
        inputs = self.kernel.inputs(sets)
        functions = self.kernel.smooth_part(inputs, self.inducing)
        features = (functions + self.kernel.linear_part(inputs, self.inducing)) @ self.features
        deviations = np.sqrt(self.weight_variances.T)[..., None]
        return features @ (deviations * rng.standard_normal((*deviations.shape[:2], count)))

    def would_fail(self, sets: Floats) -> Flags:
        if self.failed.sum() < _FAILED_NEIGHBOURS:
            return np.zeros(len(sets), bool)
        distances = 0.5 * (self.tried**2).sum(axis=1) - self.kernel.inputs(sets) @ self.tried.T
        nearest_working = distances[:, ~self.failed].min(axis=1, keepdims=True)
        return (distances[:, self.failed] < nearest_working).sum(axis=1) >= _FAILED_NEIGHBOURS
