"""NSGA-II against pymoo's `minimize`, on one core."""

from collections.abc import Iterator

import numpy as np
from moocore import hypervolume
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from benchmarks.harness import Row, timed
from crcdash.arrays import Floats
from crcdash.optimize.nsga2 import first_generation, next_generation

_GENERATIONS = 100
_DTLZ2 = get_problem("dtlz2", n_var=19)


class _Problem:
    def outputs(self, genes: Floats) -> Floats:
        return _DTLZ2.evaluate(genes)

    def objectives(self, outputs: Floats) -> Floats:
        return outputs

    def hypervolume(self, outputs: Floats) -> float:
        return hypervolume(outputs, ref=[1.1] * 3)


def rows() -> Iterator[Row]:
    start = np.random.default_rng(31).random((5_000, 19))

    def search() -> Floats:
        state = first_generation(_Problem(), start)
        for _ in range(_GENERATIONS):
            state = next_generation(_Problem(), state, [32])
        return state.front_outputs

    ours, front = timed(search)
    stock = NSGA2(len(start), sampling=start)
    peer, found = timed(lambda: minimize(_DTLZ2, stock, ("n_gen", _GENERATIONS + 1), seed=32))
    gap = _Problem().hypervolume(front) / _Problem().hypervolume(found.F) - 1
    yield Row(
        f"NSGA-II generation of 5,000, mean of {_GENERATIONS} on DTLZ2 with 19 variables",
        f"{ours / _GENERATIONS * 1e3:.1f} ms, {peer / ours:.0f}× pymoo's "
        f"{peer / _GENERATIONS * 1e3:.0f} ms, hypervolume {gap:+.2%}",
        "30×, within 1%",
        peer / ours >= 30 and abs(gap) <= 0.01,
    )
