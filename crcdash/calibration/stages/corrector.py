"""Corrections carried out on the workers, against a budget of simulations."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

import crcdash.optimize
from crcdash.arrays import Arrays, Floats, Streams
from crcdash.compute.context import Context, cached
from crcdash.compute.cost import Cost
from crcdash.compute.jobs import Chunk, single
from crcdash.compute.progress import Stage
from crcdash.fingerprint import code_version, fingerprint
from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.optimize.correction import Corrected, correct
from crcdash.optimize.evaluators import Evaluator
from crcdash.optimize.space import Space

Simulate = Callable[[Floats, Streams], Floats]

# A start seldom needs all of its steps.
_USUAL_SHARE_OF_MOST = 0.3


@dataclass
class Budget:
    most: int
    spent: int = 0

    @property
    def left(self) -> int:
        return self.most - self.spent


@dataclass(frozen=True)
class Corrector:
    context: Context
    space: Space
    evaluator: Evaluator
    cost: Cost | None
    """Of a simulation. With None the steps are worked out here, and the evaluator sends each
    simulation to the workers."""
    budget: Budget
    seed: tuple[int, ...]

    @property
    def _max_per_start(self) -> int:
        return self.evaluator.max_simulations(int(self.space.bounds.free.sum()))

    @property
    def affordable(self) -> int:
        """How many starts cannot overspend the budget, even at their dearest."""
        return self.budget.left // self._max_per_start

    def correct(self, tasks: list[tuple[AcceptanceRegion, Floats]]) -> list[Corrected]:
        """Correct each aim's starts, all side by side."""
        if self.cost is None:
            return [self._correct_here(region, starts) for region, starts in tasks]
        cost = self.cost.times(math.ceil(_USUAL_SHARE_OF_MOST * self._max_per_start))
        jobs, owners = [], []
        for number, (region, starts) in enumerate(tasks):
            for rows in cost.chunks(len(starts)):
                # What has been spent differs from one call to the next, and so do their streams.
                seed = [*self.seed, self.budget.spent, number, rows.start]
                key = fingerprint(seed, vars(region), starts[rows], code_version(crcdash.optimize))
                work = partial(_correct, self.evaluator, region, starts[rows], seed)
                chunk = Chunk(work, cost.seconds_per_set * len(starts[rows]))
                jobs.append(cached(self.context.checkpoints, key, single(chunk)))
                owners.append(number)
        parts = [Corrected(**arrays) for arrays in self.context.run(Stage.VERIFYING, jobs)]
        self.budget.spent += int(sum(part.simulations.sum() for part in parts))
        return [
            Corrected.joined([parts[index] for index in np.flatnonzero(np.equal(owners, number))])
            for number in range(len(tasks))
        ]

    def _correct_here(self, region: AcceptanceRegion, starts: Floats) -> Corrected:
        corrected = correct(self.evaluator, region, starts, [*self.seed, self.budget.spent])
        self.budget.spent += int(corrected.simulations.sum())
        return corrected


def _correct(
    evaluator: Evaluator, region: AcceptanceRegion, starts: Floats, seed: list[int]
) -> Arrays:
    return vars(correct(evaluator, region, starts, seed))
