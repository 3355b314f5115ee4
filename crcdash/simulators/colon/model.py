"""The colorectal model as a simulator: from counts by age-year to a prevalence for each target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crcdash.arrays import Floats
from crcdash.fingerprint import code_version
from crcdash.headers import column_name
from crcdash.simulators.colon import factors
from crcdash.simulators.colon.parameters import PARAMETERS, completed
from crcdash.simulators.protocol import Streams
from crcdash.study.fields import suggestion
from crcdash.study.life_table import LifeTable
from crcdash.study.parameters import Box, Parameter
from crcdash.study.targets import Subgroup, Target, as_sex

OUTPUTS = {
    "early_adenoma": "Early adenoma",
    "advanced_adenoma": "Advanced adenoma",
    "crc": "Cancer",
}
_OUTPUT_NAMES = {column_name(label): name for name, label in OUTPUTS.items()} | {
    "crc": "crc",
    "colorectal_cancer": "crc",
}
# Men aged 55 to 79: Brenner et al. (2013), as given by Sai et al. (2019).
DEFAULT_TARGETS = (
    Target(name="early_adenoma", value=17.88),
    Target(name="advanced_adenoma", value=8.86),
    Target(name="crc", value=1.46),
)
# From these ages on, any population has several times these prevalences.
_LEAST_LIKELY_PERCENT = {
    "early_adenoma": (40, 0.6),
    "advanced_adenoma": (50, 0.2),
    "crc": (55, 0.03),
}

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
    life_table: LifeTable | None = None

    @property
    def identity(self) -> dict[str, object]:
        version = code_version("simulators/colon")
        deaths = self.life_table and getattr(self.life_table, self.subgroup.sex)
        about = {"model": "colon", "code": version, "size": self.size, "deaths": deaths}
        return about | self.subgroup.model_dump()

    @property
    def seconds_a_set(self) -> float:
        return 3e-4 + 3.5e-7 * self.size

    def simulate(self, sets: Floats, streams: Streams) -> np.ndarray:
        from crcdash.simulators.colon.microsim import simulate_counts

        who = self.subgroup
        streams = streams ^ _SEX_STREAMS[who.sex]
        return simulate_counts(
            sets, streams, self.size, who.sex, who.age_from, who.age_to, self.life_table
        )

    def expect(self, sets: Floats) -> Floats:
        from crcdash.simulators.colon.exact import expected_shares

        who = self.subgroup
        return expected_shares(sets, who.sex, who.age_from, who.age_to, self.life_table)


@dataclass(frozen=True)
class ColonSimulator:
    """The bundled model. Outputs are prevalences in percent."""

    targets: tuple[Target, ...]
    cohort: int
    parameters: tuple[Parameter, ...] = PARAMETERS
    """The 19, and whichever optional ones are not at their defaults."""
    life_table: LifeTable | None = None

    unit = "%"

    @cached_property
    def experiments(self) -> list[BirthCohort]:
        """A cohort for each sex. Spans hold the default ages, so that bands share a cache."""
        cohorts = []
        for sex in sorted({target.sex for target in self.targets}):
            bands = [Subgroup(), *(target for target in self.targets if target.sex == sex)]
            first, last = min(b.age_from for b in bands), max(b.age_to for b in bands)
            who = Subgroup(sex=sex, age_from=first, age_to=last)
            cohorts.append(BirthCohort(who, self.cohort, self.life_table))
        return cohorts

    @property
    def exact_seconds_a_set(self) -> float:
        return EXACT_SECONDS_A_SET * len(self.experiments)

    @property
    def seconds_a_set(self) -> float:
        return sum(cohort.seconds_a_set for cohort in self.experiments)

    def completed(self, sets: Floats) -> Floats:
        """The sets as the experiments take them."""
        return completed(sets, self.parameters)

    def sample(self, sets: Floats, streams: Streams) -> Floats:
        """(sets, targets), from one microsimulation of each set."""
        return self.outputs([c.simulate(self.completed(sets), streams) for c in self.experiments])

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

    def traits(self, sets: Floats, bounds: Box) -> Floats:
        return np.log(np.maximum(factors.identifiable(sets), 1e-30))

    def exact(self, sets: Floats) -> Floats:
        """(sets, targets), with no sampling noise."""
        return self.outputs([cohort.expect(self.completed(sets)) for cohort in self.experiments])

    def _in_band(self, results: Sequence[np.ndarray], target: Target) -> np.ndarray:
        index = [cohort.subgroup.sex for cohort in self.experiments].index(target.sex)
        first = self.experiments[index].subgroup.age_from
        return results[index][:, target.age_from - first : target.age_to - first + 1]


def label_of(target: Target) -> str:
    plain = OUTPUTS[target.name]
    return plain if target.key == target.name else f"{plain}, {target.people}"


def under_own_name(target: Target) -> Target:
    """A target may also be named by its label or its key, as pages and results show them."""
    words = "_".join(re.findall(r"[a-z]+|\d+", target.name.lower()))
    found = re.fullmatch(r"(.+?)(?:_(men|women|male|female)_(\d\d?)_(\d\d?))?", words)
    name = _OUTPUT_NAMES.get(found[1].removesuffix("s")) if found else None
    if not (found and name):
        return target
    if not found[2]:
        return target.model_copy(update={"name": name})
    people = {"sex": as_sex(found[2]), "age_from": int(found[3]), "age_to": int(found[4])}
    given = target.model_dump().keys() & people.keys()
    if any(getattr(target, f) != people[f] for f in given) or int(found[3]) > int(found[4]):
        return target
    return target.model_copy(update={"name": name} | people)


def target_problem(target: Target, others: Sequence[Target]) -> str | None:
    """Why the model could not give this target, whose name is in the form of `OUTPUTS`."""
    if target.name not in OUTPUTS:
        return f"is not an output of the model; {suggestion(target.name, OUTPUTS)}"
    if not 0 <= target.value <= 100:
        return "must be a prevalence in percent, from 0 to 100"
    age, least = _LEAST_LIKELY_PERCENT[target.name]
    # Slow progression does give so few advanced adenomas, so there the early ones decide.
    early = [each.value for each in others if each.name == "early_adenoma"]
    if (
        target.name == "advanced_adenoma"
        and max(early, default=0) >= _LEAST_LIKELY_PERCENT["early_adenoma"][1]
    ):
        return None
    if 0 < target.value < least and target.age_from + target.age_to >= 2 * age and not target.unit:
        return (
            f"looks like a fraction, but values are in percent; write {100 * target.value:.6g}, "
            f"or {target.value:g}% if it really is that small"
        )
    return None
