"""The record of how a run's fits were verified."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from crcdash.study.settings import EngineName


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
    """The runs behind each verdict."""
    candidates: int
    passed: int
    """Candidates that verified, near-copies of one another included."""
    simulations: int
    budget: int
    ended_by: Literal["enough fits", "budget", "no new fits"]
    diagnosis: Diagnosis | None
