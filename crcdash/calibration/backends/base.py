"""What the pipeline asks of a back end. Its methods are called in the order that they have here."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crcdash.arrays import Floats
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.sampling import Posterior
from crcdash.calibration.stages.searching import Replication
from crcdash.calibration.verification import Verified
from crcdash.compute.context import Context
from crcdash.optimize.space import Space

# Streams of the search seed. Searches use the first few, for their criteria.
STARTS, CORRECTIONS, NEXT_BATCH = 103, 104, 105


@dataclass
class Backend(ABC):
    plan: Plan
    context: Context

    @cached_property
    def designs(self) -> dict[str, SimulatedDesign]:
        return self.simulate_designs()

    @abstractmethod
    def simulate_designs(self) -> dict[str, SimulatedDesign]:
        """By source: what surrogates learn from ("training", maybe "added") and are tested on."""

    @abstractmethod
    def posterior(self, space: Space) -> Posterior:
        """The draws, if the study asks for them. They have first claim on the budget."""

    def refine(self, space: Space) -> SimulatedDesign | None:
        """Simulations near the targets, for the surrogates to learn from before the search."""
        return None

    @abstractmethod
    def simulate_front(self, replications: Sequence[Replication]) -> Floats:
        """The outputs of every front point, or NaN for those that were not simulated."""

    @abstractmethod
    def verify(
        self,
        space: Space,
        replications: Sequence[Replication],
        front: Floats,
        first_id: int,
        posterior: Posterior | None,
    ) -> Verified:
        """Find the fits.

        Args:
            front: The front's simulated outputs.
            first_id: The id of the front's first set. Ids run on through it to those of the result.
        """

    @property
    def failures(self) -> list[tuple[Floats, str]]:
        """Each set whose simulation failed, and why."""
        return []

    def unsimulated(self, sets: int) -> Floats:
        return np.full((sets, len(self.plan.outputs)), np.nan)
