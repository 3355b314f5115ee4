"""People in order of predicted risk. Every statistic starts here, so row order never matters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from crcdash.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Ranked:
    risks: Floats
    """Ascending, from 0 to 1."""
    outcomes: Floats
    """1 for an event, and otherwise 0."""

    @classmethod
    def of(cls, risks: Floats, outcomes: Flags) -> Self:
        keys = np.sort(sort_keys(risks, outcomes))
        return cls((keys >> 1).view(np.float64), (keys & 1).astype(np.float64))

    def __len__(self) -> int:
        return len(self.risks)

    def where(self, chosen: Flags | Ints | slice) -> Self:
        return type(self)(self.risks[chosen], self.outcomes[chosen])

    @cached_property
    def events(self) -> int:
        return int(self.outcomes.sum())

    @property
    def has_both_outcomes(self) -> bool:
        return 0 < self.events < len(self)

    @cached_property
    def tie_edges(self) -> Ints:
        """Where each run of equal risks starts, and where the last one ends."""
        return np.flatnonzero(np.concatenate(([True], self.risks[1:] != self.risks[:-1], [True])))

    @cached_property
    def events_before(self) -> Floats:
        return np.concatenate(([0.0], np.cumsum(self.outcomes)))

    @cached_property
    def ties(self) -> tuple[Floats, Floats, Floats]:
        """Each distinct risk, its people, and its events."""
        edges = self.tie_edges
        people = np.diff(edges).astype(np.float64)
        return self.risks[edges[:-1]], people, np.diff(self.events_before[edges])

    @cached_property
    def uncertain(self) -> Self:
        """Those whose risk is neither 0 nor 1, and so has a logit."""
        return self.where(slice(self.risks.searchsorted(0, "right"), self.risks.searchsorted(1)))


def sort_keys(risks: Floats, outcomes: Flags) -> Ints:
    """One integer that orders by risk and then outcome: positive floats sort as their bits do."""
    return (np.abs(risks, dtype=np.float64).view(np.int64) << 1) | outcomes
