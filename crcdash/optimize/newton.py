"""The smallest step that brings linearised residuals to zero, inside the unit cube."""

import numpy as np

from crcdash.arrays import Floats

_PASSES_OVER_BOUNDS = 4
# Levenberg-Marquardt dampings to choose from, relative to the largest squared singular value.
_DAMPINGS = np.geomspace(1e-12, 1e6, 73)


def newton_steps(
    genes: Floats, residuals: Floats, jacobians: Floats, radii: Floats, leeway: Floats | float = 0.0
) -> Floats:
    """New genes (sets, genes), from residuals (sets, targets) and slopes (sets, targets, genes).

    A gene that would leave the cube stops at its wall, and the others make up for it. A residual
    is free within its leeway, and is held at the edge if it is outside or would stray there. Where
    the step would be longer than its radius, or no step can meet every target, it is damped.
    """
    moved, free = genes, np.ones(genes.shape, dtype=bool)
    wanted_residuals, pinned = np.zeros_like(residuals), np.zeros(residuals.shape, bool)
    for _ in range(_PASSES_OVER_BOUNDS):
        foreseen = residuals + np.einsum("stg,sg->st", jacobians, moved - genes)
        strays = ~pinned & (np.abs(foreseen) >= leeway)
        wanted_residuals, pinned = (
            np.where(strays, np.sign(foreseen) * leeway, wanted_residuals),
            pinned | strays,
        )
        held = np.where(free, 0.0, moved - genes)
        left = (residuals - wanted_residuals + np.einsum("stg,sg->st", jacobians, held)) * pinned
        wanted = (
            genes + held + _damped(left, jacobians * free[:, None, :] * pinned[..., None], radii)
        )
        moved = np.clip(wanted, 0, 1)
        free &= moved == wanted
    return moved


def _damped(residuals: Floats, jacobians: Floats, radii: Floats) -> Floats:
    left, singular, right = np.linalg.svd(jacobians, full_matrices=False)
    gradients = singular * np.einsum("stk,st->sk", left, residuals)
    dampings = _DAMPINGS[:, None, None] * np.maximum(singular[:, :1], 1e-100) ** 2
    options = -gradients / (singular**2 + dampings)
    too_long = (np.linalg.norm(options, axis=2) > radii).sum(axis=0)
    chosen = options[np.minimum(too_long, len(_DAMPINGS) - 1), np.arange(len(radii))]
    return np.einsum("sk,skg->sg", chosen, right)
