"""The record of how a run's posterior was drawn."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

MIN_EFFECTIVE_SHARE = 0.2
MAX_R_HAT = 1.05


class PosteriorRecord(BaseModel):
    model_config = ConfigDict(frozen=True)

    on: Literal["exact", "surrogates"]
    """What the likelihood was computed from."""
    runs: int
    draws: int
    distinct_draws: int
    effective_size: float
    r_hats: dict[str, float]
    """The agreement between the independent runs, by parameter. 1 is perfect."""
    reached_the_posterior: bool
    """False if some run's tempering stopped short."""
    simulations: int
    surrogate_errors: dict[str, float]
    """By target, the standard deviation that the likelihood carries for its surrogate."""

    @property
    def converged(self) -> bool:
        is_large = self.effective_size >= MIN_EFFECTIVE_SHARE * self.draws
        return self.reached_the_posterior and is_large and max(self.r_hats.values()) <= MAX_R_HAT
