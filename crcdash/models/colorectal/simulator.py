"""The colorectal model as a simulator: from counts by age-year to a prevalence for each target."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crcdash.arrays import Floats, Streams
from crcdash.compute.cost import Cost
from crcdash.fingerprint import code_version
from crcdash.models import colorectal
from crcdash.models.colorectal import factors
from crcdash.models.colorectal.life_table import LifeTable
from crcdash.models.colorectal.parameters import ALL_PARAMETERS, completed
from crcdash.models.colorectal.targets import OUTPUTS, ColorectalTarget, Subgroup
from crcdash.models.simulator import ExactSimulator
from crcdash.study.parameters import Box, Parameter

EXACT_COST = Cost(1.2e-4, 4_000)

_PEOPLE_PER_CHUNK = 1_400_000
# Mixed into each stream, so that men and women are sampled independently.
_SEX_STREAMS = {"male": np.uint64(0), "female": np.uint64(0x5851F42D4C957F2D)}


def prevalence(counts: np.ndarray) -> Floats:
    """Percent with each worst lesion (sets, 3), from counts or shares (sets, years, 4)."""
    by_state = counts.sum(axis=1)
    with np.errstate(invalid="ignore"):
        return 100 * by_state[:, 1:] / by_state.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class BirthCohort:
    """People of one sex, followed from birth and counted over a span of ages."""

    subgroup: Subgroup
    size: int
    life_table: LifeTable | None = None
    parameters: tuple[Parameter, ...] = ALL_PARAMETERS
    """The columns of the sets, or of as many as they have."""

    @property
    def identity(self) -> dict[str, object]:
        deaths = self.life_table and getattr(self.life_table, self.subgroup.sex)
        about = {"code": code_version(colorectal), "size": self.size, "deaths": deaths}
        return about | self.subgroup.model_dump() | {"columns": [p.name for p in self.parameters]}

    @property
    def cost(self) -> Cost:
        return Cost(3e-4 + 3.5e-7 * self.size, max(_PEOPLE_PER_CHUNK // (self.size + 1_000), 1))

    def simulate(self, sets: Floats, streams: Streams) -> np.ndarray:
        from crcdash.models.colorectal.microsim import simulate_counts

        who = self.subgroup
        sets, streams = completed(sets, self.parameters), streams ^ _SEX_STREAMS[who.sex]
        return simulate_counts(
            sets, streams, self.size, who.sex, who.age_from, who.age_to, self.life_table
        )

    def expect(self, sets: Floats) -> Floats:
        from crcdash.models.colorectal.exact import expected_shares

        who, sets = self.subgroup, completed(sets, self.parameters)
        return expected_shares(sets, who.sex, who.age_from, who.age_to, self.life_table)


@dataclass(frozen=True)
class ColorectalSimulator(ExactSimulator):
    """Its outputs are prevalences in percent."""

    cohort: int
    life_table: LifeTable | None = None

    @cached_property
    def experiments(self) -> list[BirthCohort]:
        """A cohort for each sex. Spans hold the default ages, so that bands share a cache."""
        cohorts = []
        for sex in sorted({target.sex for target in self.targets}):
            bands = [Subgroup(), *(target for target in self.targets if target.sex == sex)]
            first, last = min(b.age_from for b in bands), max(b.age_to for b in bands)
            who = Subgroup(sex=sex, age_from=first, age_to=last)
            cohorts.append(BirthCohort(who, self.cohort, self.life_table, self.parameters))
        return cohorts

    @property
    def exact_cost(self) -> Cost:
        return EXACT_COST.times(len(self.experiments))

    @property
    def cost(self) -> Cost:
        return self.experiments[0].cost.times(len(self.experiments))

    def simulate(self, sets: Floats, streams: Streams) -> Floats:
        return self.outputs([cohort.simulate(sets, streams) for cohort in self.experiments])

    def outputs(self, results: Sequence[np.ndarray]) -> Floats:
        columns = [
            prevalence(self._in_band(results, target))[:, list(OUTPUTS).index(target.name)]
            for target in self.targets
        ]
        return np.column_stack(columns)

    def resolution(self, results: Sequence[np.ndarray]) -> Floats:
        counted = [self._in_band(results, each).sum(axis=(1, 2)).mean() for each in self.targets]
        return 100 / np.maximum(counted, 1)

    def traits(self, sets: Floats, bounds: Box) -> Floats:
        return np.log(np.maximum(factors.identifiable(sets), 1e-30))

    def expected(self, sets: Floats) -> Floats:
        return self.outputs([cohort.expect(sets) for cohort in self.experiments])

    def _in_band(self, results: Sequence[np.ndarray], target: ColorectalTarget) -> np.ndarray:
        index = [cohort.subgroup.sex for cohort in self.experiments].index(target.sex)
        first = self.experiments[index].subgroup.age_from
        return results[index][:, target.age_from - first : target.age_to - first + 1]
