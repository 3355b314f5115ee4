"""Making children: tournaments, then pymoo's SBX crossover and polynomial mutation.

The settings are those of pymoo's own NSGA-II. Its operators are called on plain arrays.
"""

import numpy as np
from pymoo.operators.crossover.sbx import cross_sbx
from pymoo.operators.mutation.pm import mut_pm

from crcdash.arrays import Floats, Ints

_CROSSOVER_CHANCE = 0.9
_CROSSOVER_ETA = 15.0
_MUTATION_CHANCE = 0.9
_MUTATION_ETA = 20.0


def children_of(genes: Floats, ranks: Ints, crowding: Floats, rng: np.random.Generator) -> Floats:
    """Up to as many children as there are rows of `genes`, all in the unit cube.

    A child that is a copy of its parent is left out, as it would only crowd the front.
    """
    size, width = genes.shape
    pairs = (size + 1) // 2
    one, other = rng.integers(size, size=(2, 2, pairs))
    wins = np.where(
        ranks[one] == ranks[other], crowding[one] >= crowding[other], ranks[one] < ranks[other]
    )
    parents = genes[np.where(wins, one, other)]

    low, high = np.zeros(width), np.ones(width)
    crossed = cross_sbx(
        parents,
        low,
        high,
        eta=np.full((pairs, 1), _CROSSOVER_ETA),
        prob_var=0.5 * (rng.random((pairs, 1)) < _CROSSOVER_CHANCE),
        prob_bin=np.full((pairs, 1), 0.5),
        random_state=rng,
    ).reshape(-1, width)[:size]
    children = mut_pm(
        crossed,
        low,
        high,
        eta=np.full(size, _MUTATION_ETA),
        prob=min(0.5, 1 / width) * (rng.random(size) < _MUTATION_CHANCE),
        at_least_once=False,
        random_state=rng,
    )
    return children[(children != parents.reshape(-1, width)[:size]).any(axis=1)]
