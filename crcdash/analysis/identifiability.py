"""Which combinations of parameters the outputs cannot tell apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from crcdash.arrays import Flags, Floats
from crcdash.wording import listed

PATHS, SETS_PER_PATH = 2, 3
"""A direction is tried from this many sets, at both bounds and halfway."""
_NEGLIGIBLE = 0.1


def jacobians_at(
    evaluate: Callable[[Floats], Floats], points: Floats, step: Floats | float
) -> Floats:
    """(points, outputs, coordinates), by central differences."""
    count, width = points.shape
    steps = np.eye(width) * step
    up, down = (evaluate((points[:, None] + sign * steps).reshape(-1, width)) for sign in (1, -1))
    return (up - down).reshape(count, width, -1).transpose(0, 2, 1) / (2 * np.asarray(step))


def collinearity_index(jacobians: Floats) -> float:
    """Of Brun et al. (2001), from slopes (outputs, parameters). Above 20, a change in one parameter
    can be made up for, to within 5%, by the others."""
    lengths = np.linalg.norm(jacobians, axis=0)
    if jacobians.shape[0] < jacobians.shape[1] or not lengths.all():
        return np.inf
    smallest = np.linalg.svd(jacobians / lengths, compute_uv=False)[-1]
    return float(1 / smallest) if smallest > 1e-7 else np.inf


def most_collinear_pairs(jacobians: Floats, most: int) -> list[tuple[int, int, float]]:
    has_effect = np.flatnonzero(np.linalg.norm(jacobians, axis=0) > 1e-6 * np.abs(jacobians).max())
    pairs = [
        (a, b, collinearity_index(jacobians[:, [a, b]]))
        for a, b in combinations(has_effect.tolist(), 2)
    ]
    return sorted(pairs, key=lambda pair: -pair[2])[:most]


@dataclass(frozen=True)
class FlatDirections:
    singular_values: Floats
    """As shares of the largest."""
    directions: Floats
    """(flat directions, parameters): each moves as few parameters as could be found."""


def flat_directions(jacobians: Floats, scales: Floats, threshold: float) -> FlatDirections:
    """The directions in which no output moves at any of the points.

    `jacobians` is (points, outputs, parameters), and `scales` gives each parameter's usual change.
    """
    # An output counts by its usual slope, so that small ones are not lost beside large ones.
    usual = np.sqrt(np.nanmean((jacobians * scales) ** 2, axis=(0, 2)))
    rows = (jacobians * scales / np.where(usual > 0, usual, 1)[:, None]).reshape(
        -1, jacobians.shape[2]
    )
    rows = np.vstack([rows[np.isfinite(rows).all(axis=1)], np.zeros((jacobians.shape[2],) * 2)])
    _, singular, right = np.linalg.svd(rows, full_matrices=False)
    singular = singular / (singular[0] or 1)
    return FlatDirections(singular, _sparse(right[singular < threshold]) * scales)


def _sparse(basis: Floats) -> Floats:
    from scipy.linalg import qr

    if not len(basis):
        return basis
    pivots = qr(basis, mode="r", pivoting=True)[1][: len(basis)]
    rows = _cleaned(np.linalg.solve(basis[:, pivots], basis))
    for one, other in permutations(range(len(rows)), 2):
        for column in np.flatnonzero(rows[one] * rows[other]):
            mixed = _cleaned(rows[one] - rows[other] * rows[one, column] / rows[other, column])
            if np.count_nonzero(mixed) < np.count_nonzero(rows[one]):
                rows[one] = mixed
                break
    return rows[np.argsort(np.count_nonzero(rows, axis=1), kind="stable")]


def _cleaned(rows: Floats) -> Floats:
    rows = rows / np.abs(rows).max(axis=-1, keepdims=True)
    return np.where(np.abs(rows) < _NEGLIGIBLE, 0, rows)


def path_along(direction: Floats, start: Floats, low: Floats, high: Floats) -> Floats:
    """(SETS_PER_PATH, parameters): along the line through `start`, from one bound to another."""
    moved = direction != 0
    ends = (np.array([low, high]) - start)[:, moved] / direction[moved]
    steps = np.linspace(ends.min(axis=0).max(), ends.max(axis=0).min(), SETS_PER_PATH)
    return start + steps[:, None] * direction


def in_words(direction: Floats, names: Sequence[str], in_logs: Flags) -> str:
    moved = np.flatnonzero(direction).tolist()
    shares = direction / direction[moved[0]]
    up, down = ([names[i] for i in moved if side * shares[i] > 0] for side in (1, -1))
    if len(moved) == 1:
        return f"No target depends on {up[0]}."
    is_even = np.allclose(np.abs(shares[moved]), 1, atol=0.1)
    if len(moved) == 2 and is_even and in_logs[moved[0]] == in_logs[moved[1]]:
        what = [["difference", "sum"], ["ratio", "product"]][int(in_logs[moved[0]])][bool(down)]
        return f"Only the {what} of {listed(up + down)} matters."
    if is_even and in_logs[moved].all() and 1 in (len(up), len(down)) and up and down:
        [one], others = (up, down) if len(up) == 1 else (down, up)
        return f"Only the products of {one} with each of {listed(others)} matter."
    step = "ln k" if in_logs[moved].any() else "k"
    changes = [
        f"multiplying {names[i]} by k^{shares[i]:.2g}"
        if in_logs[i]
        else f"adding {shares[i]:.2g} {step} to {names[i]}"
        for i in moved
    ]
    return f"No target changes on {listed([change.removesuffix('^1') for change in changes])}."
