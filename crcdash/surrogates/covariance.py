"""Correlation functions of distance, computed fast.

Squared distances come from one matrix product, and the correlation is applied in a vectorised
loop. Inputs are already divided by their length scales.
"""

import math
from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats
from crcdash.study.settings import KERNELS, KernelName
from crcdash.vectormath import LN_2, LOG2_E, compiled, exp2, inlined, log2

_MATERN_32, _MATERN_52, _SQUARED_EXPONENTIAL, _RATIONAL_QUADRATIC = range(len(KERNELS))
# A block fits the level-2 cache; the matrix product is also twice as fast on narrow blocks.
_POINTS_PER_BLOCK = 512
_QUERIES_PER_BLOCK = 96


@dataclass(frozen=True)
class Correlation:
    """One of the correlation functions in Rasmussen and Williams (2006), section 4.2."""

    kernel: KernelName = "matern52"
    mixture: float = 1.0
    """The rational quadratic's alpha. The others ignore it."""

    def between(self, queries: Floats, points: Floats) -> Floats:
        """The correlation of each query with each point: (queries, points)."""
        left, right = self._distance_factors(queries, points)
        matrix = left @ right.T
        unwanted = np.empty(len(points))
        for row in matrix:
            _to_correlations_and_slopes(KERNELS.index(self.kernel), self.mixture, row, unwanted)
        return matrix

    def with_slopes(self, points: Floats) -> tuple[Floats, Floats]:
        """The points' correlations, and -2 times their derivatives by squared distance."""
        left, right = self._distance_factors(points, points)
        matrix = left @ right.T
        slopes = np.empty_like(matrix)
        _to_correlations_and_slopes(
            KERNELS.index(self.kernel), self.mixture, matrix.reshape(-1), slopes.reshape(-1)
        )
        return matrix, slopes

    def weighted_sums(self, queries: Floats, points: Floats, weights: Floats) -> Floats:
        """`between(queries, points) @ weights`, without ever holding the matrix."""
        left, right = self._distance_factors(queries, points)
        return _sum_by_blocks(KERNELS.index(self.kernel), self.mixture, left, right, weights)

    def weighted_sums_and_gradients(
        self, queries: Floats, points: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        """`weighted_sums`, and its gradient at each query: (queries, inputs)."""
        left, right = self._distance_factors(queries, points)
        weighted = np.column_stack([points, np.ones(len(points))]) * weights[:, None]
        sums, moments = np.empty(len(queries)), np.empty((len(queries), weighted.shape[1]))
        size = max(_POINTS_PER_BLOCK * _QUERIES_PER_BLOCK // len(points), 16)
        for rows in (slice(start, start + size) for start in range(0, len(queries), size)):
            matrix = left[rows] @ right.T
            slopes = np.empty_like(matrix)
            _to_correlations_and_slopes(
                KERNELS.index(self.kernel), self.mixture, matrix.reshape(-1), slopes.reshape(-1)
            )
            sums[rows], moments[rows] = matrix @ weights, slopes @ weighted
        return sums, moments[:, :-1] - queries * moments[:, -1:]

    def _distance_factors(self, queries: Floats, points: Floats) -> tuple[Floats, Floats]:
        """Matrices whose rows' dot products are squared distances, as `_radial` takes them."""
        stretch = {
            "matern32": math.sqrt(3) * LOG2_E,
            "matern52": math.sqrt(5) * LOG2_E,
            "squared_exponential": math.sqrt(LOG2_E / 2),
            "rational_quadratic": math.sqrt(0.5 / self.mixture),
        }[self.kernel]
        centre = points.mean(axis=0)
        a, b = (np.ascontiguousarray(stretch * (rows - centre)) for rows in (queries, points))
        return (
            np.column_stack([-2 * a, np.einsum("ij,ij->i", a, a), np.ones(len(a))]),
            np.column_stack([b, np.ones(len(b)), np.einsum("ij,ij->i", b, b)]),
        )


@inlined
def _argument(kernel: int, square: float) -> float:
    square = abs(square)  # rounding can take a zero distance below zero
    if kernel == _RATIONAL_QUADRATIC:
        return log2(1 + square)
    return square if kernel == _SQUARED_EXPONENTIAL else math.sqrt(square)


@inlined
def _radial(kernel: int, mixture: float, t: float) -> tuple[float, float]:
    """The correlation, and -2 times its derivative by the unstretched squared distance."""
    if kernel == _MATERN_32:
        decay = exp2(-t)
        return (1 + LN_2 * t) * decay, 3 * decay
    if kernel == _MATERN_52:
        decay = exp2(-t)
        return (1 + t * (LN_2 + LN_2**2 / 3 * t)) * decay, 5 / 3 * (1 + LN_2 * t) * decay
    if kernel == _SQUARED_EXPONENTIAL:
        decay = exp2(-t)
        return decay, decay
    return exp2(-mixture * t), exp2(-(mixture + 1) * t)


@inlined
def _fill(kernel: int, mixture: float, squares: Floats, slopes: Floats) -> None:
    for i in range(len(squares)):
        squares[i], slopes[i] = _radial(kernel, mixture, _argument(kernel, squares[i]))


@compiled
def _to_correlations_and_slopes(
    kernel: int, mixture: float, squares: Floats, slopes: Floats
) -> None:
    # Here and below, a loop is only fast where the kernel is a constant.
    if kernel == _MATERN_32:
        _fill(_MATERN_32, mixture, squares, slopes)
    elif kernel == _MATERN_52:
        _fill(_MATERN_52, mixture, squares, slopes)
    elif kernel == _SQUARED_EXPONENTIAL:
        _fill(_SQUARED_EXPONENTIAL, mixture, squares, slopes)
    else:
        _fill(_RATIONAL_QUADRATIC, mixture, squares, slopes)


@inlined
def _add_block(kernel: int, mixture: float, squares: Floats, weights: Floats, sums: Floats) -> None:
    # Roots and logarithms are taken a row ahead, so that they overlap with the exponentials.
    arguments = np.empty(len(sums))
    for query in range(len(sums)):
        arguments[query] = _argument(kernel, squares[0, query])
    for point in range(len(weights)):
        weight, ahead = weights[point], np.uint64(min(point + 1, len(weights) - 1))
        for query in range(len(sums)):
            sums[query] += weight * _radial(kernel, mixture, arguments[query])[0]
            arguments[query] = _argument(kernel, squares[ahead, query])


@compiled
def _sum_by_blocks(
    kernel: int, mixture: float, queries: Floats, points: Floats, weights: Floats
) -> Floats:
    sums = np.zeros(len(queries))
    room = np.empty(_POINTS_PER_BLOCK * _QUERIES_PER_BLOCK)
    for first_query in range(0, len(queries), _QUERIES_PER_BLOCK):
        last_query = first_query + _QUERIES_PER_BLOCK
        columns = queries[first_query:last_query]
        for first_point in range(0, len(points), _POINTS_PER_BLOCK):
            last_point = first_point + _POINTS_PER_BLOCK
            rows = points[first_point:last_point]
            squares = room[: len(rows) * len(columns)].reshape(len(rows), len(columns))
            np.dot(rows, columns.T, squares)
            block = mixture, squares, weights[first_point:last_point], sums[first_query:last_query]
            if kernel == _MATERN_32:
                _add_block(_MATERN_32, *block)
            elif kernel == _MATERN_52:
                _add_block(_MATERN_52, *block)
            elif kernel == _SQUARED_EXPONENTIAL:
                _add_block(_SQUARED_EXPONENTIAL, *block)
            else:
                _add_block(_RATIONAL_QUADRATIC, *block)
    return sums
