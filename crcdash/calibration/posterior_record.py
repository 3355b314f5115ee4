"""The record of how a run's posterior was drawn, and whether it can be trusted."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

MIN_EFFECTIVE_SHARE = 0.2
"""Of the default 1,500 draws it is 300, which gives any probability to within 0.06."""
MAX_R_HAT = 1.05
MAX_PARETO_K = 0.7
"""These two follow Vehtari et al. (2021, 2024)."""

Fault = Literal["unchecked", "error", "lost", "rejected", "misfit"]


class PosteriorRecord(BaseModel):
    """Attributes:
    on: What the likelihood was computed from. On the simulator, it is importance sampling.
    runs: The sampler's independent runs, or the rounds of importance sampling.
    r_hats: The agreement between the independent runs, by parameter. 1 is perfect.
    reached_the_posterior: False if some run's tempering stopped short.
    surrogate_errors: By target, the surrogate's usual standard deviation at the draws.
    likelihood_error: The standard deviation of the error in the draws' log likelihood.
    faults: How the draws failed their check on the simulator, if they did.
    """

    model_config = ConfigDict(frozen=True)

    on: Literal["exact", "surrogates", "simulator"]
    runs: int
    draws: int
    distinct_draws: int
    effective_size: float
    simulations: int
    faults: tuple[Fault, ...]
    r_hats: dict[str, float] = {}
    reached_the_posterior: bool = True
    pareto_k: float | None = None
    surrogate_errors: dict[str, float] = {}
    likelihood_error: float | None = None

    @property
    def converged(self) -> bool:
        """Whether the sampler did its job, on whatever likelihood it was given."""
        return (
            self.reached_the_posterior
            and self.effective_size >= MIN_EFFECTIVE_SHARE * self.draws
            and max(self.r_hats.values(), default=1) <= MAX_R_HAT
            and (self.pareto_k or 0) <= MAX_PARETO_K
        )

    @property
    def trusted(self) -> bool:
        """Whether the sampler converged, and the draws passed their check on the simulator."""
        return self.converged and not self.faults
