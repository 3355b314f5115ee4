"""What differs between checking on an exact engine and checking on a noisy simulator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from crcdash.analysis.fronts import evenly_thinned
from crcdash.arrays import Floats
from crcdash.runs.context import Context
from crcdash.runs.plan import Plan
from crcdash.runs.stages import corrector
from crcdash.runs.stages.corrector import Budget
from crcdash.runs.stages.searching import Replication
from crcdash.search.aim import Aim
from crcdash.search.correction import correct
from crcdash.search.probes import NoisyProbe, Probe, SmoothProbe
from crcdash.search.space import Space
from crcdash.simulators.protocol import row_streams

CHECKING = "Simulating the front"

# Streams of the search seed. Searches use 0 and 1, for their criteria.
ADDED_SETS, FRONT_RUNS, PILOT_RUNS, STARTS, CORRECTIONS = range(100, 105)

_PILOT_SETS, _PILOT_REPEATS = 8, 6
_FRONT_RUNS = 100
_MOST_REPEATS = 20
_FEWEST_SETS_OF_REPEATS = 100
# Repeats are chosen so that twice the standard error is at most this many tolerances.
_ALLOWED_WIDENING = 1.5


def seconds_left(plan: Plan) -> float:
    """For simulating the front."""
    settings = plan.study.settings
    points = settings.population * settings.replications * len(plan.study.criteria)
    return (_FRONT_RUNS if settings.engine == "micro" else points) * plan.seconds_a_check


@dataclass(frozen=True)
class Engine(ABC):
    context: Context
    plan: Plan
    budget: Budget

    @abstractmethod
    def simulate_front(self, space: Space, replications: Sequence[Replication]) -> Floats:
        """The outputs of every front point, or NaN for those that were not simulated."""

    @abstractmethod
    def probe(self, space: Space, starts: Floats) -> Probe:
        """What corrections ask about a set."""

    def approach(self, space: Space, starts: Floats) -> Floats:
        """The starts, moved as far as they should be before any simulation is spent on them."""
        return starts


class ExactEngine(Engine):
    def simulate_front(self, space: Space, replications: Sequence[Replication]) -> Floats:
        genes = np.vstack([replication.search.front_genes for replication in replications])
        return self.context.map(CHECKING, space.exact, self.plan.seconds_a_check, genes)

    def probe(self, space: Space, starts: Floats) -> Probe:
        return SmoothProbe(space.exact)


class NoisyEngine(Engine):
    def simulate_front(self, space: Space, replications: Sequence[Replication]) -> Floats:
        most = min(_FRONT_RUNS, self.budget.most // 10)
        points = [len(replication.search.front_genes) for replication in replications]
        criteria = np.repeat([replication.criterion for replication in replications], points)
        outputs = np.full((len(criteria), len(self.plan.outputs)), np.nan)
        # Evenly spaced, so that they stand for each whole front.
        share = most // len(self.plan.study.criteria)
        rows = np.concatenate(
            [evenly_thinned(np.flatnonzero(criteria == c), share) for c in self.plan.study.criteria]
        )
        genes = np.vstack([replication.search.front_genes for replication in replications])
        outputs[rows] = self.sample(CHECKING, space, genes[rows], FRONT_RUNS)
        return outputs

    def probe(self, space: Space, starts: Floats) -> Probe:
        """Measure the noise near the targets, and repeat runs enough to see through it."""
        pilots = self.approach(space, starts[:_PILOT_SETS]).repeat(_PILOT_REPEATS, axis=0)
        runs = self.sample(corrector.STAGE, space, pilots, PILOT_RUNS)
        variances = runs.reshape(-1, _PILOT_REPEATS, runs.shape[1]).var(axis=1, ddof=1)
        deviations = np.sqrt(np.ma.masked_invalid(variances).mean(axis=0).filled(0))
        aim = self.plan.aim
        tolerances = np.maximum(np.minimum(aim.high - aim.values, aim.values - aim.low), 1e-100)
        needed = np.max(2 * deviations / (_ALLOWED_WIDENING * tolerances)) ** 2
        most = min(_MOST_REPEATS, self.budget.left // _FEWEST_SETS_OF_REPEATS)
        repeats = int(np.clip(np.ceil(needed), 2, most))
        return NoisyProbe(space.sample, SmoothProbe(space.predict), repeats, deviations)

    def approach(self, space: Space, starts: Floats, stage: str = corrector.STAGE) -> Floats:
        seconds = 100 * space.surrogates.seconds_a_set
        return self.context.map(
            stage, partial(_on_surrogates, space, self.plan.aim), seconds, starts
        )

    def sample(self, stage: str, space: Space, genes: Floats, stream: int) -> Floats:
        """One run of each set, paid for from the budget."""
        self.budget.spent += len(genes)
        streams = row_streams([self.plan.study.seed, stream], len(genes))
        return self.context.map(stage, space.sample, self.plan.seconds_a_check, genes, streams)


def _on_surrogates(space: Space, aim: Aim, starts: Floats) -> Floats:
    return correct(SmoothProbe(space.predict), aim, starts).genes
