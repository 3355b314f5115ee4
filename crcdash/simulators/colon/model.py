"""The colorectal model as a simulator: from counts by age-year to a prevalence for each target."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.fingerprint import code_version
from crcdash.simulators.colon import factors
from crcdash.simulators.colon.parameters import PARAMETERS
from crcdash.simulators.protocol import Streams
from crcdash.study.fields import suggestion
from crcdash.study.targets import Subgroup, Target

OUTPUTS = {
    "early_adenoma": "Early adenoma",
    "advanced_adenoma": "Advanced adenoma",
    "crc": "Cancer",
}
# Men aged 55 to 79: Brenner et al. (2013), as given by Sai et al. (2019).
DEFAULT_TARGETS = (
    Target(name="early_adenoma", value=17.88),
    Target(name="advanced_adenoma", value=8.86),
    Target(name="crc", value=1.46),
)
EXACT_SECONDS_A_SET = 1.2e-4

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

    @property
    def identity(self) -> dict[str, object]:
        version = code_version("simulators/colon")
        return {"model": "colon", "code": version, "size": self.size} | self.subgroup.model_dump()

    @property
    def seconds_a_set(self) -> float:
        return 3e-4 + 3.5e-7 * self.size

    def simulate(self, sets: Floats, streams: Streams) -> np.ndarray:
        from crcdash.simulators.colon.microsim import simulate_counts

        who = self.subgroup
        streams = streams ^ _SEX_STREAMS[who.sex]
        return simulate_counts(sets, streams, self.size, who.sex, who.age_from, who.age_to)

    def expect(self, sets: Floats) -> Floats:
        from crcdash.simulators.colon.exact import expected_shares

        return expected_shares(
            sets, self.subgroup.sex, self.subgroup.age_from, self.subgroup.age_to
        )


@dataclass(frozen=True)
class ColonSimulator:
    """The bundled model. Outputs are prevalences in percent."""

    targets: tuple[Target, ...]
    cohort: int

    parameters = PARAMETERS
    unit = "%"

    @cached_property
    def experiments(self) -> list[BirthCohort]:
        """A cohort for each sex. Spans hold the default ages, so that bands share a cache."""
        cohorts = []
        for sex in sorted({target.sex for target in self.targets}):
            bands = [Subgroup(), *(target for target in self.targets if target.sex == sex)]
            first, last = min(b.age_from for b in bands), max(b.age_to for b in bands)
            cohorts.append(BirthCohort(Subgroup(sex=sex, age_from=first, age_to=last), self.cohort))
        return cohorts

    @property
    def exact_seconds_a_set(self) -> float:
        return EXACT_SECONDS_A_SET * len(self.experiments)

    def label(self, target: Target) -> str:
        plain = OUTPUTS[target.name]
        return plain if target.key == target.name else f"{plain}, {target.people}"

    def outputs(self, results: Sequence[np.ndarray]) -> Floats:
        columns = [
            prevalence(self._in_band(results, target))[:, list(OUTPUTS).index(target.name)]
            for target in self.targets
        ]
        return np.column_stack(columns)

    def resolution(self, results: Sequence[np.ndarray]) -> Floats:
        counted = [
            self._in_band(results, target).sum(axis=(1, 2)).mean() for target in self.targets
        ]
        return 100 / np.maximum(counted, 1)

    def identifiable(self, sets: Floats) -> Floats:
        return factors.identifiable(sets)

    def exact(self, sets: Floats) -> Floats:
        return self.outputs([cohort.expect(sets) for cohort in self.experiments])

    def _in_band(self, results: Sequence[np.ndarray], target: Target) -> np.ndarray:
        index = [cohort.subgroup.sex for cohort in self.experiments].index(target.sex)
        first = self.experiments[index].subgroup.age_from
        return results[index][:, target.age_from - first : target.age_to - first + 1]


def checked_targets(targets: Sequence[Target]) -> tuple[Target, ...]:
    """The targets under the model's own output names, if each is a possible prevalence."""
    from crcdash.tables import column_name

    named = [target.model_copy(update={"name": column_name(target.name)}) for target in targets]
    problems = {}
    for target in named:
        place = f"targets.{target.key}"
        if target.name not in OUTPUTS:
            problems[place] = f"is not an output of the model; {suggestion(target.name, OUTPUTS)}"
        elif not 0 <= target.value <= 100:
            problems[place] = "must be a prevalence in percent, from 0 to 100"
    if problems:
        raise InputError(problems)
    return tuple(named)
