"""The smallest step that brings linearised residuals to zero, inside the unit cube."""

import numpy as np

from crcdash.arrays import Floats

_PASSES_OVER_BOUNDS = 4
# Levenberg-Marquardt dampings to choose from, relative to the largest squared singular value.
_DAMPINGS = np.geomspace(1e-12, 1e6, 73)


def newton_steps(genes: Floats, residuals: Floats, slopes: Floats, radii: Floats) -> Floats:
    """New genes (sets, genes), from residuals (sets, targets) and slopes (sets, targets, genes).

    A gene that would leave the cube stops at its wall, and the others make up for it. Where the
    step would be longer than its radius, or no step can meet every target, it is damped.
    """
    moved, free = genes, np.ones(genes.shape, dtype=bool)
    for _ in range(_PASSES_OVER_BOUNDS):
        held = np.where(free, 0.0, moved - genes)
        left = residuals + np.einsum("stg,sg->st", slopes, held)
        wanted = genes + held + _damped(left, slopes * free[:, None, :], radii)
        moved = np.clip(wanted, 0, 1)
        free &= moved == wanted
    return moved


def _damped(residuals: Floats, slopes: Floats, radii: Floats) -> Floats:
    left, singular, right = np.linalg.svd(slopes, full_matrices=False)
    pulls = singular * np.einsum("stk,st->sk", left, residuals)
    dampings = _DAMPINGS[:, None, None] * np.maximum(singular[:, :1], 1e-100) ** 2
    options = -pulls / (singular**2 + dampings)
    too_long = (np.linalg.norm(options, axis=2) > radii).sum(axis=0)
    chosen = options[np.minimum(too_long, len(_DAMPINGS) - 1), np.arange(len(radii))]
    return np.einsum("sk,skg->sg", chosen, right)
