"""What the pipeline asks of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from crcdash.arrays import Floats
from crcdash.runs import insight
from crcdash.runs.cache import ArrayCache
from crcdash.runs.context import Context
from crcdash.runs.plan import Plan
from crcdash.runs.stages import corrector
from crcdash.runs.stages.designs import SimulatedDesign
from crcdash.runs.stages.sampling import Posterior
from crcdash.runs.stages.searching import Replication
from crcdash.runs.verification import Verified
from crcdash.search.aim import Aim
from crcdash.search.correction import correct
from crcdash.search.probes import SmoothProbe
from crcdash.search.space import Space

CHECKING = "Simulating the front"

# Streams of the search seed. Searches use the first few, for their criteria.
ADDED_SETS, FRONT_RUNS, PILOT_RUNS, STARTS, CORRECTIONS, NEXT_BATCH, POSTERIOR_RUNS = range(
    100, 107
)


@dataclass
class Engine(ABC):
    plan: Plan
    context: Context = field(init=False)
    """Set before anything but the estimates is asked for."""

    @abstractmethod
    def estimates(self, cache: ArrayCache) -> dict[str, float]:
        """Rough processor seconds for each stage, in order, leaving out what the cache holds."""

    def all_estimates(self, cache: ArrayCache) -> dict[str, float]:
        last = (
            {insight.STAGE: insight.SECONDS_FOR_SOBOL} if self.plan.study.wants_sensitivity else {}
        )
        return self.estimates(cache) | last

    @abstractmethod
    def designs(self) -> dict[str, SimulatedDesign]:
        """By source: what surrogates learn from ("training", maybe "added") and are tested on."""

    def refined(
        self, space: Space, training: SimulatedDesign, replications: Sequence[Replication]
    ) -> tuple[Space, SimulatedDesign] | None:
        """Surrogates that know more near the targets, and the simulations added to them."""
        return None

    @abstractmethod
    def simulate_front(self, replications: Sequence[Replication]) -> Floats:
        """The outputs of every front point, or NaN for those that were not simulated."""

    @abstractmethod
    def verify(
        self, space: Space, replications: Sequence[Replication], front: Floats, first_id: int
    ) -> Verified:
        """`front` is the front's simulated outputs. Ids run from `first_id` through it to ours."""

    @abstractmethod
    def posterior(
        self, space: Space, designs: Mapping[str, SimulatedDesign], verified: Verified
    ) -> tuple[Posterior, Verified, SimulatedDesign | None]:
        """Also `verified` as it then stands, and any simulations that the surrogates learnt
        from."""

    @property
    def failures(self) -> list[tuple[Floats, str]]:
        """Each set whose simulation failed, and why."""
        return []

    def on_surrogates(
        self, space: Space, aim: Aim, starts: Floats, stage: str = corrector.STAGE
    ) -> Floats:
        """The starts, moved until the surrogates put them on the targets."""
        seconds = 5 * starts.shape[1] * space.surrogates.seconds_a_set + 2e-4
        return self.context.map(stage, partial(_corrected, space, aim), seconds, starts)

    def unsimulated(self, sets: int) -> Floats:
        return np.full((sets, len(self.plan.outputs)), np.nan)


def _corrected(space: Space, aim: Aim, starts: Floats) -> Floats:
    return correct(SmoothProbe(space.predict), aim, starts).genes
