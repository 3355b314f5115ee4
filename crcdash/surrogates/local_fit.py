"""Fitting a `LocalSurrogate`: its scales, transforms and hyperparameters, all by the evidence.

Simulations far from the targets are given extra noise, as in Acerbi's (2020) noise shaping, so
that they guide the fit without bending it where the answer lies.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from crcdash.arrays import Flags, Floats, Ints
from crcdash.compute import stopping
from crcdash.study.parameters import Box
from crcdash.surrogates.local import Kernel, LocalSurrogate, OutputScale
from crcdash.surrogates.transforms import Warp

# Choosing hyperparameters is cubic in these. With 19 parameters, 200 gave five times the error.
_USUAL_NEAR_POINTS, _MAX_NEAR_POINTS = 200, 600
_MIN_NOISE_VARIANCE = 1e-4
"""A hundredth of a unit is not worth resolving."""
_NOISE_RATIOS = np.geomspace(1e-10, 1e3, 66)
"""The noise variance over the signal's. Below the first, rounding would decide the evidence."""
_MAX_STEPS = 50
_MAX_NOISE_TO_TRANSFORM = 0.25
"""Of the target. With more, the mean of a logarithm says little of the mean itself."""


@dataclass(frozen=True)
class Observations:
    """A row for each different set."""

    sets: Floats
    means: Floats
    """(sets, targets), with NaN where every run failed."""
    runs: Ints
    noise: Floats
    """(targets,): the standard deviation of one run."""


class _Variances(NamedTuple):
    """For each column of outputs, at its most likely signal and noise."""

    log_evidence: Floats
    signal: Floats
    noise_ratio: Floats


def _most_likely_variances(
    eigenvalues: Floats, squares: Floats, rest: Floats, count: int
) -> _Variances:
    """`squares` are the outputs' squared coordinates along the kernel's eigenvectors, and `rest`
    the sum of their squares in the remaining of the `count` directions."""
    spread, ratios = eigenvalues + _NOISE_RATIOS[:, None], _NOISE_RATIOS[:, None]
    misfit = (1 / spread) @ squares + rest / ratios
    signal = np.maximum(misfit / count, _MIN_NOISE_VARIANCE / ratios)
    determinant = np.log(spread).sum(axis=1)[:, None] + (count - len(eigenvalues)) * np.log(ratios)
    # Rasmussen and Williams (2006), equation 5.8.
    evidence = -0.5 * (misfit / signal + determinant + count * np.log(signal))
    best, columns = evidence.argmax(axis=0), np.arange(squares.shape[1])
    return _Variances(evidence[best, columns], signal[best, columns], _NOISE_RATIOS[best])


@dataclass(frozen=True)
class _Points:
    sets: Floats
    means: Floats
    runs: Ints
    excess: Floats
    """How far each is beyond the neighbourhood of the targets, in multiples of its radius."""

    def __getitem__(self, rows: Ints | Flags) -> "_Points":
        return _Points(self.sets[rows], self.means[rows], self.runs[rows], self.excess[rows])

    def precisions(self, kernel: Kernel) -> Floats:
        """(points, 1): the roots of their weights."""
        return np.sqrt(self.runs / (1 + (kernel.noise_growth * self.excess) ** 2))[:, None]

    def latent(self, scales: tuple[OutputScale, ...]) -> Floats:
        return np.column_stack([s.forward(c) for s, c in zip(scales, self.means.T, strict=True)])


def fit_local(
    observed: Observations,
    targets: Floats,
    units: Floats,
    box: Box,
    max_inducing: int,
    last: Kernel | None = None,
    keeps_last: bool = False,
) -> LocalSurrogate:
    """Fit to every simulation so far.

    Args:
        units: For each target, a difference that matters, such as its standard error.
        box: The bounds that the sets lie in.
        max_inducing: Up to this many sets, the fit is exact.
        last: The kernel of the round before, from which to start.
        keeps_last: Whether to use that kernel as it is.
    """
    works, free = np.isfinite(observed.means).all(axis=1), int(box.free.sum())
    reach = np.maximum(units, observed.noise)
    excess = _excess((observed.means[works] - targets) / reach, free)
    points = _Points(observed.sets[works], observed.means[works], observed.runs[works], excess)

    shuffled = np.random.default_rng(len(excess)).permutation(len(excess))
    nearest_first = shuffled[np.argsort(excess[shuffled], kind="stable")]
    near = int(np.clip(1.4 * free**2, _USUAL_NEAR_POINTS, _MAX_NEAR_POINTS))
    others = shuffled[np.isin(shuffled, nearest_first[near:])]
    sample = points[np.append(nearest_first[:near], others[: near // 4])]
    columns = zip(points.means.T, targets, units, observed.noise, strict=True)
    options = [_scales_for(*each) for each in columns]
    kernel = last if last and keeps_last else _tuned_kernel(box, sample, options, last)
    scales = _most_likely_scales(kernel, sample, options)
    tried, failed = kernel.inputs(observed.sets), np.asarray(~works)
    surrogate = _conditioned(kernel, scales, points, max_inducing, tried, failed)
    if not observed.noise.any():
        return surrogate
    # An unlucky run must count as much as a lucky one, so now the fit says which sets are far.
    points = replace(
        points, excess=_excess((surrogate.predict(points.sets) - targets) / reach, free)
    )
    return _of_means(_conditioned(kernel, scales, points, max_inducing, tried, failed), points)


def _tuned_kernel(
    box: Box, sample: _Points, options: list[list[OutputScale]], last: Kernel | None
) -> Kernel:
    fresh = _fresh_kernel(box, sample, sample.latent(tuple(each[-1] for each in options)))
    latent = sample.latent(_most_likely_scales(last or fresh, sample, options))
    # The evidence has several peaks, and the best one changes as simulations gather.
    starts = [fresh, last or replace(fresh, length_scales=fresh.length_scales / 3)]
    if last and len(sample.sets) > 2 * _USUAL_NEAR_POINTS:
        starts = [last]
    found = [_most_likely_kernel(start, sample, latent) for start in starts]
    return min(found, key=lambda pair: pair[1])[0]


def _excess(residuals: Floats, free: int) -> Floats:
    distances = np.linalg.norm(residuals, axis=1)
    # It holds a few sets for each parameter, and a posterior tempered to a third of its power.
    nearest = np.sort(distances)[min(3 * free, len(distances) // 3)]
    return np.clip(distances / np.hypot(nearest, (8 * free + 10) ** 0.5) - 1, 0, 1e4)


def _fresh_kernel(box: Box, points: _Points, latent: Floats) -> Kernel:
    """Its oblique direction is the one along which the outputs change most."""
    free = int(box.free.sum())
    kernel = Kernel(
        box, np.full(free, free**0.5 / 2), np.full(free, 0.25), np.zeros(free), 1.0, 1.0
    )
    roots, inputs = points.precisions(kernel), kernel.inputs(points.sets)
    design = np.column_stack([inputs, np.ones(len(inputs))])
    slopes = np.linalg.lstsq(design * roots, latent * roots)[0][:-1]
    return replace(kernel, oblique=1.5 * np.linalg.svd(slopes)[0][:, 0])


def _scales_for(outputs: Floats, target: float, unit: float, noise: float) -> list[OutputScale]:
    """The transforms that suit both the outputs and their target."""
    warps = Warp.candidates(np.append(outputs, target))
    if noise > _MAX_NOISE_TO_TRANSFORM * abs(target):
        warps = warps[:1]
    usable = [w for w in warps if w.kind in ("none", "asinh") or 0 < target / w.scale != 1]
    return [OutputScale(warp, target, unit) for warp in usable or warps[:1]]


def _decomposed(kernel: Kernel, points: _Points) -> tuple[Floats, Floats, Floats, Floats]:
    inputs, roots = kernel.inputs(points.sets), points.precisions(kernel)
    smooth = kernel.smooth_part(inputs, inputs)
    values, vectors = np.linalg.eigh(
        (smooth + kernel.linear_part(inputs, inputs)) * roots * roots.T
    )
    return inputs, smooth, np.maximum(values, 0), vectors


def _most_likely_scales(
    kernel: Kernel, points: _Points, options: list[list[OutputScale]]
) -> tuple[OutputScale, ...]:
    _, _, values, vectors = _decomposed(kernel, points)
    chosen = []
    for outputs, scales in zip(points.means.T, options, strict=True):
        step = 1e-6 * np.maximum(np.abs(outputs), 1e-3 * scales[0].unit)
        latent = np.column_stack([scale.forward(outputs) for scale in scales])
        nudged = np.column_stack([scale.forward(outputs + step) for scale in scales])
        squares = (vectors.T @ (latent * points.precisions(kernel))) ** 2
        found = _most_likely_variances(values, squares, np.zeros(len(scales)), len(values))
        # The Jacobian puts each transform's evidence on the scale of the output itself.
        jacobian = np.log(np.maximum(np.abs(nudged - latent), 1e-300)).sum(axis=0)
        chosen.append(scales[np.argmax(found.log_evidence + jacobian)])
    return tuple(chosen)


def _principal_components(latent: Floats, roots: Floats) -> Floats:
    weighted = (latent - np.average(latent, 0, roots[:, 0] ** 2)) * roots
    return np.linalg.eigh(weighted.T @ weighted)[1][:, ::-1]


def _most_likely_kernel(start: Kernel, points: _Points, latent: Floats) -> tuple[Kernel, float]:
    """With its cost: the negative log of its evidence and its prior."""
    from scipy.optimize import minimize

    free, roots = len(start.powers), points.precisions(replace(start, noise_growth=1.0))
    outputs = latent @ _principal_components(latent, roots)
    varies = (outputs * roots).var(axis=0) > _MIN_NOISE_VARIANCE
    outputs = outputs[:, varies] if varies.any() else outputs[:, :1]
    # Weak priors, which decide only where the simulations say nothing.
    centre = np.r_[np.full(free, np.log(free**0.5)), np.full(free, 0.5), np.zeros(free + 2)]
    spread = np.r_[np.full(free, 1.5), np.full(free, 0.7), np.full(free, 2), 3, 3]

    def kernel_at(theta: Floats) -> Kernel:
        lengths, powers, oblique = np.split(theta[:-2], 3)
        return Kernel(start.box, np.exp(lengths), powers, oblique, *np.exp(theta[-2:]))

    def cost(theta: Floats) -> tuple[float, Floats]:
        stopping.check()
        evidence, gradient = _evidence(kernel_at(theta), points, outputs)
        offsets = (theta - centre) / spread
        return 0.5 * offsets @ offsets - evidence, offsets / spread - gradient

    logs = np.log([start.linear, start.noise_growth])
    theta = np.r_[np.log(start.length_scales), start.powers, start.oblique, logs]
    bounds = [(-3.5, 4)] * free + [(-0.5, 1.5)] * free + [(-30, 30)] * free + [(-6, 5), (-5, 9)]
    # With bounds, the first step is the whole gradient; unscaled, it would land in a corner.
    scale = max(2 * float(np.linalg.norm(cost(theta)[1])), 1.0)
    options = {"maxfun": _MAX_STEPS, "maxiter": _MAX_STEPS, "maxcor": 30, "ftol": 1e-8, "gtol": 0}
    result = minimize(
        lambda at: [part / scale for part in cost(at)],
        theta,
        jac=True,
        bounds=bounds,
        options=options,
    )
    return kernel_at(result.x), result.fun * scale


def _evidence(kernel: Kernel, points: _Points, outputs: Floats) -> tuple[float, Floats]:
    """The log marginal likelihood, and its gradient (Rasmussen and Williams, equation 5.9) by
    the log length scales, the powers, the oblique direction, and the logs of `linear` and
    `noise_growth`."""
    inputs, smooth, values, vectors = _decomposed(kernel, points)
    roots = points.precisions(kernel)
    projected = vectors.T @ (outputs * roots)
    found = _most_likely_variances(values, projected**2, np.zeros(outputs.shape[1]), len(values))
    inverse = 1 / (values[:, None] + found.noise_ratio)
    weights = vectors @ (projected * inverse / np.sqrt(found.signal))
    by_kernel = (weights @ weights.T - (vectors * inverse.sum(axis=1)) @ vectors.T) / 2
    by_kernel *= roots * roots.T

    scaled, product = inputs @ kernel.projection, by_kernel * smooth
    by_scaled = 2 * (product @ scaled - product.sum(axis=1)[:, None] * scaled)
    by_inputs = by_scaled @ kernel.projection.T + 2 * kernel.linear * by_kernel @ inputs
    moved = (replace(kernel, powers=kernel.powers + 1e-5).inputs(points.sets) - inputs) / 1e-5
    by_noise = (weights**2 - vectors**2 @ inverse) @ found.noise_ratio / 2
    growth = (kernel.noise_growth * points.excess) ** 2
    gradient = np.r_[
        -(by_scaled * scaled).sum(axis=0)[:-1],
        (by_inputs * moved).sum(axis=0),
        by_scaled[:, -1] @ inputs,
        (by_kernel * kernel.linear_part(inputs, inputs)).sum(),
        by_noise @ (2 * growth / (1 + growth)),
    ]
    return found.log_evidence.sum() + outputs.shape[1] * np.log(roots).sum(), gradient


def _pivoted_cholesky(
    kernel: Kernel, inputs: Floats, weights: Floats, most: int
) -> tuple[Ints, Floats]:
    """The points that best span the kernel, and a factor (points, chosen) of it."""
    left, factor = kernel.diagonal(inputs), np.zeros((min(most, len(inputs)), len(inputs)))
    negligible, chosen = 1e-12 * left.max(), list[int]()
    while len(chosen) < len(factor) and left.max() > negligible:
        pivot, rank = int(np.argmax(np.where(left > negligible, left * weights, 0))), len(chosen)
        point = inputs[pivot : pivot + 1]
        column = (kernel.smooth_part(point, inputs) + kernel.linear_part(point, inputs))[0]
        factor[rank] = (column - factor[:rank, pivot] @ factor[:rank]) / np.sqrt(left[pivot])
        left = left - factor[rank] ** 2
        left[pivot] = 0
        chosen.append(pivot)
    return np.array(chosen), factor[: len(chosen)].T


def _conditioned(
    kernel: Kernel,
    scales: tuple[OutputScale, ...],
    points: _Points,
    max_inducing: int,
    tried: Floats,
    failed: Flags,
) -> LocalSurrogate:
    """As Bayesian linear regression on Nyström features, which is linear in the points."""
    from scipy.linalg import solve_triangular

    inputs, roots, latent = (
        kernel.inputs(points.sets),
        points.precisions(kernel),
        points.latent(scales),
    )
    components = _principal_components(latent, roots)
    # Inducing points are few, so they go first to where the answer lies.
    worth = roots[:, 0] ** 2 / (1 + points.excess)
    chosen, factor = _pivoted_cholesky(kernel, inputs, worth, max_inducing)
    stopping.check()
    left, singular, right = np.linalg.svd(factor * roots, full_matrices=False)
    outputs = latent @ components * roots
    projected = left.T @ outputs
    rest = ((outputs - left @ projected) ** 2).sum(axis=0)
    found = _most_likely_variances(singular**2, projected**2, rest, len(inputs))
    inverse = 1 / (singular[:, None] ** 2 + found.noise_ratio)
    features = solve_triangular(factor[chosen].T, right.T, lower=False)
    noise = found.signal * found.noise_ratio
    return LocalSurrogate(
        kernel=kernel,
        scales=scales,
        components=components,
        inducing=inputs[chosen],
        features=features,
        weights=features @ (singular[:, None] * projected * inverse) @ components.T,
        weight_variances=noise * inverse,
        signal_variances=found.signal,
        unexplained=noise,
        offsets=np.zeros(len(scales)),
        tried=tried,
        failed=failed,
    )


def _of_means(surrogate: LocalSurrogate, points: _Points) -> LocalSurrogate:
    """What is left over is then the model's noise, and no error of the surrogate's."""
    scales = surrogate.scales
    # The mean of a logarithm is not the logarithm of the mean (Duan's smearing, 1983).
    near = points[points.excess == 0]
    errors = (near.means - surrogate.predict(near.sets)) / [scale.unit for scale in scales]
    is_transformed = [scale.warp.kind != "none" for scale in scales]
    offsets = np.average(errors, 0, near.runs) * is_transformed
    return replace(surrogate, offsets=offsets, unexplained=np.zeros(len(scales)))
