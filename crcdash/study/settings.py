"""How large a study is, and how its surrogates are built."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from crcdash.errors import InputError
from crcdash.study.fields import AnyCase, Checked, Number, Seed, whole_number

KernelName = Literal["matern32", "matern52", "squared_exponential", "rational_quadratic"]
KERNELS: tuple[KernelName, ...] = get_args(KernelName)
KERNEL_LABELS = {
    "matern32": "Matérn 3/2",
    "matern52": "Matérn 5/2",
    "squared_exponential": "Squared exponential",
    "rational_quadratic": "Rational quadratic",
}
BasisName = Literal["constant", "linear"]
BASES: tuple[BasisName, ...] = get_args(BasisName)
EngineName = Literal["exact", "micro"]
PresetName = Literal["quick", "paper"]

MAX_FRONT_POINTS = 250_000
MAX_EVALUATIONS = 200_000_000

_BUDGET_PER_FIT = {"exact": 400, "micro": 24}


class Settings(Checked):
    """The sizes of a study. The defaults are the `quick` preset. A model may add its own."""

    training_sets: Annotated[int, whole_number(20, 10_000)] = 2_000
    test_sets: Annotated[int, whole_number(5, 10_000)] = 400
    design_seed: Seed = 0
    kernel: Annotated[KernelName, AnyCase] = "matern52"
    basis: Annotated[BasisName, AnyCase] = "constant"
    tuning_trials: Annotated[int, whole_number(0, 200)] = 0
    """With any trials, tuning chooses each surrogate's kernel and basis instead."""
    population: Annotated[int, whole_number(20, 20_000)] = 500
    generations: Annotated[int, whole_number(1, 5_000)] = 100
    replications: Annotated[int, whole_number(1, 100)] = 3
    engine: Annotated[EngineName, AnyCase] = "exact"
    fits: Annotated[int, whole_number(1, 5_000)] = 250
    tolerance_percent: Annotated[Number, Field(ge=0.01, le=50)] = 1.0
    draws: Annotated[int, whole_number(300, 30_000)] = 1_500
    """Of the posterior."""
    round_size: Annotated[int, whole_number(16, 100_000)] | None = None
    """The fewest simulations in a round of learning. By default 16, or one for each worker."""
    budget: Annotated[int, whole_number(100, 10_000_000)] | None = None

    @property
    def simulation_budget(self) -> int:
        """The most simulations: in all for an external model, and otherwise for verifying."""
        return self.budget or max(self.fits, 250) * _BUDGET_PER_FIT[self.engine]

    @property
    def size_in_words(self) -> str:
        """How large one simulation is, where a model's own settings say."""
        return ""

    @model_validator(mode="after")
    def _within_overall_limits(self) -> Self:
        points = self.population * self.replications
        limits = {
            "replications": ("population × replications", points, MAX_FRONT_POINTS),
            "generations": (
                "population × replications × generations",
                points * self.generations,
                MAX_EVALUATIONS,
            ),
        }
        for field, (product, size, limit) in limits.items():
            if size > limit:
                raise InputError({field: f"{product} must be at most {limit:,}"})
        return self


PRESETS: dict[PresetName, dict[str, int]] = {
    "quick": {},
    "paper": {
        "training_sets": 5_000,
        "test_sets": 1_000,
        "tuning_trials": 16,
        "population": 5_000,
        "generations": 200,
        "replications": 10,
    },
}
