"""How large a study is, and how its surrogates are built."""

from typing import Annotated, Literal, Self, get_args

from pydantic import model_validator

from crcdash.errors import InputError
from crcdash.study.fields import AnyCase, Checked, Seed, whole_number

KernelName = Literal["matern32", "matern52", "squared_exponential", "rational_quadratic"]
KERNELS: tuple[KernelName, ...] = get_args(KernelName)
BasisName = Literal["constant", "linear"]
PresetName = Literal["quick", "paper"]

LARGEST_COHORT = 10_000_000
MOST_PEOPLE = 20_000_000_000
MOST_FRONT_POINTS = 250_000
MOST_EVALUATIONS = 200_000_000

Cohort = Annotated[int, whole_number(100, LARGEST_COHORT)]


class Settings(Checked):
    """The sizes of a study. The defaults are the `quick` preset."""

    training_sets: Annotated[int, whole_number(50, 10_000)] = 2_000
    test_sets: Annotated[int, whole_number(10, 10_000)] = 400
    cohort: Cohort = 25_000
    design_seed: Seed = 0
    kernel: Annotated[KernelName, AnyCase] = "matern52"
    basis: Annotated[BasisName, AnyCase] = "constant"
    population: Annotated[int, whole_number(20, 20_000)] = 500
    generations: Annotated[int, whole_number(1, 5_000)] = 100
    replications: Annotated[int, whole_number(1, 100)] = 3

    @model_validator(mode="after")
    def _within_overall_limits(self) -> Self:
        points = self.population * self.replications
        limits = {
            "cohort": (
                "cohort × (training + test sets)",
                self.cohort * (self.training_sets + self.test_sets),
                MOST_PEOPLE,
            ),
            "replications": ("population × replications", points, MOST_FRONT_POINTS),
            "generations": (
                "population × replications × generations",
                points * self.generations,
                MOST_EVALUATIONS,
            ),
        }
        for field, (product, size, limit) in limits.items():
            if size > limit:
                raise InputError({field: f"{product} must be at most {limit:,}"})
        return self


PRESETS: dict[PresetName, Settings] = {
    "quick": Settings(),
    "paper": Settings(
        training_sets=5_000,
        test_sets=1_000,
        cohort=100_000,
        population=5_000,
        generations=200,
        replications=10,
    ),
}
