"""The record of how a run's fits were verified."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from crcdash.arrays import Floats

EngineName = Literal["exact", "micro", "program", "tables"]
Ending = Literal["enough fits", "budget", "no new fits", "next batch", "noise"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Limits(_Record):
    """What a target's simulated value had to lie within."""

    low: float
    high: float
    standard_error: float
    """Of a verdict's mean. It is 0 on an exact engine."""


class Diagnosis(_Record):
    """What the corrections found when none of them met every target. It proves nothing."""

    unmet_alone: dict[str, float]
    """Targets that were missed even with the others ignored, and the value reached."""
    conflicts: list[tuple[str, str]]
    """Pairs of targets that were each met alone, but not together."""
    is_complete: bool
    """False if the budget did not cover every target and pair that was to be tried."""
    pressed: dict[str, Literal["lower", "upper"]]
    """Parameters that most of the best compromises hold against a bound."""
    compromises: list[int]
    """The ids of the best compromises."""


class Verification(_Record):
    engine: EngineName
    limits: dict[str, Limits]
    repeats: int
    """The usual number of runs behind a verdict."""
    runs_needed: int = 0
    """About how many a set needs, if its own runs alone are to verify it. It is 0 before format 3,
    when a fixed number of runs gave each verdict."""
    candidates: int
    passed: int
    """Candidates that verified, near-copies of one another included."""
    simulations: int
    """All that the budget covers, a posterior's included."""
    budget: int
    ended_by: Ending
    diagnosis: Diagnosis | None


@dataclass(frozen=True)
class Verified:
    """Every set that was judged: the fits, best first, and then the others."""

    sets: Floats
    outputs: Floats
    origins: pd.DataFrame
    fits: int
    record: Verification
    next_batch: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def labels(self) -> dict[str, object]:
        is_fit = np.arange(len(self.sets)) < self.fits
        return {"source": np.where(is_fit, "fit", "candidate")} | self.origins.to_dict("list")
