"""What the pipeline asks of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from crcdash.arrays import Floats, Streams, row_streams
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.sampling import Posterior
from crcdash.calibration.stages.searching import Replication
from crcdash.calibration.verification import Verified
from crcdash.compute.context import Context
from crcdash.compute.progress import Stage
from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.optimize.correction import correct
from crcdash.optimize.evaluators import SmoothEvaluator
from crcdash.optimize.space import Space

# Streams of the search seed. Searches use the first few, for their criteria.
ADDED_SETS, FRONT_RUNS, PILOT_RUNS, STARTS, CORRECTIONS, NEXT_BATCH, POSTERIOR_RUNS = range(
    100, 107
)
LEEWAY = 107

_USUAL_STEPS = 5


@dataclass
class Backend(ABC):
    plan: Plan
    context: Context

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
        self, space: Space, region: AcceptanceRegion, starts: Floats, stage: Stage = Stage.VERIFYING
    ) -> Floats:
        """The starts, moved until the surrogates put them on the targets."""
        cost = space.surrogates.cost.times(_USUAL_STEPS * starts.shape[1])
        streams = row_streams([self.plan.study.seed, LEEWAY], len(starts))
        return self.context.map(stage, partial(_corrected, space, region), cost, starts, streams)

    def unsimulated(self, sets: int) -> Floats:
        return np.full((sets, len(self.plan.outputs)), np.nan)


def _corrected(space: Space, region: AcceptanceRegion, starts: Floats, streams: Streams) -> Floats:
    return correct(SmoothEvaluator(space.predict), region, starts, [int(streams[0])]).genes
