"""NSGA-II and NSGA-III on plain arrays, as a value that can be stored and carried on from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from crcdash.arrays import Floats, Ints
from crcdash.optimize.convergence import extreme_points, has_stalled, spread
from crcdash.optimize.survival import MAX_FOR_CROWDING, pareto_front, survivors
from crcdash.optimize.variation import children_of


class Problem(Protocol):
    def outputs(self, genes: Floats) -> Floats:
        """(members, outputs) for points of the unit cube. This is the costly step.

        A member whose outputs are NaN is dropped.
        """

    def objectives(self, outputs: Floats) -> Floats:
        """(members, objectives), to be minimised."""

    def hypervolume(self, outputs: Floats) -> float:
        """How good a front is, from 0 to 1. The search stops when this no longer grows."""


@dataclass(frozen=True)
class Search:
    """A search as it stands after some generation."""

    genes: Floats
    outputs: Floats
    ranks: Ints
    crowding: Floats
    """The population: a row for each member, best front first."""
    front_genes: Floats
    front_outputs: Floats
    """The front found so far, of at most the population's size. It keeps the undominated members
    that controlled elitism drops, and takes no part in breeding."""
    spreads: Floats
    hypervolumes: Floats
    front_sizes: Ints
    """A figure for each generation so far."""

    @property
    def generation(self) -> int:
        """The starting population is generation 0."""
        return len(self.spreads) - 1

    def is_finished(self, most_generations: int) -> bool:
        return self.generation >= most_generations or has_stalled(self.hypervolumes)


def first_generation(problem: Problem, genes: Floats) -> Search:
    outputs = problem.outputs(genes)
    nobody, nothing = np.empty(0, np.int64), np.empty(0)
    before = Search(
        genes[:0], outputs[:0], nobody, nothing, genes[:0], outputs[:0], nothing, nothing, nobody
    )
    return _admit(problem, before, genes, outputs, len(genes))


def next_generation(problem: Problem, search: Search, seed: Sequence[int]) -> Search:
    """Each generation has its own stream, so a search can be cut into chunks anywhere."""
    rng = np.random.default_rng([*seed, search.generation + 1])
    # NSGA-III's niches keep its population spread out, so crowding has no say in its tournaments.
    is_niched = problem.objectives(search.outputs[:1]).shape[1] > MAX_FOR_CROWDING
    crowding = np.zeros(len(search.genes)) if is_niched else search.crowding
    children = children_of(search.genes, search.ranks, crowding, rng)
    return _admit(problem, search, children, problem.outputs(children), len(search.genes))


def _admit(
    problem: Problem, before: Search, new_genes: Floats, new_outputs: Floats, places: int
) -> Search:
    usable = ~np.isnan(new_outputs).any(axis=1)
    new_genes, new_outputs = new_genes[usable], new_outputs[usable]
    genes, outputs = np.vstack([before.genes, new_genes]), np.vstack([before.outputs, new_outputs])
    objectives = problem.objectives(outputs)
    all_ranks, rows, crowding = survivors(objectives, places)
    leading = all_ranks[rows] == 0
    extremes = extreme_points(objectives[rows[leading]])
    old_leaders = np.flatnonzero(before.ranks == 0)
    old_extremes = extreme_points(objectives[old_leaders]) if len(old_leaders) else extremes

    entrants = all_ranks[len(before.genes) :] == 0
    front_genes = np.vstack([before.front_genes, new_genes[entrants]])
    front_outputs = np.vstack([before.front_outputs, new_outputs[entrants]])
    front = pareto_front(problem.objectives(front_outputs), places)
    return Search(
        genes=genes[rows],
        outputs=outputs[rows],
        ranks=all_ranks[rows],
        crowding=crowding,
        front_genes=front_genes[front],
        front_outputs=front_outputs[front],
        spreads=np.append(before.spreads, spread(crowding[leading], extremes, old_extremes)),
        hypervolumes=np.append(before.hypervolumes, problem.hypervolume(front_outputs[front])),
        front_sizes=np.append(before.front_sizes, len(front)),
    )
