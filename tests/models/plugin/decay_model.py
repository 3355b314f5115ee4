"""A second model, with a stratum, a setting, an exact engine and a view of its own.

It is installed only where this folder is on the path.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from crcdash import Study
from crcdash.models.protocol import Model, ModelOutput
from crcdash.models.simulator import ExactSimulator
from crcdash.models.views import Axis, Figure, Panel, View
from crcdash.study.parameters import Parameter
from crcdash.study.settings import Settings
from crcdash.study.study import NamedModelStudy
from crcdash.study.target_tables import TargetReader
from crcdash.study.targets import Target

DAYS = np.arange(15.0)


def share_ill(sets, days):
    return sets[:, [0]] * np.exp(-sets[:, [1]] * days)


class DecayTarget(Target):
    day: int = 0

    @property
    def key(self):
        return f"{self.name}_{self.day}"

    @property
    def stratum(self):
        return f"day {self.day}"


class DecayTargetReader(TargetReader):
    target_type = DecayTarget


class DecaySettings(Settings):
    patients: Annotated[int, Field(title="Patients", ge=10)] = 10_000


class DecayStudy(NamedModelStudy):
    target_reader: ClassVar = DecayTargetReader()
    settings: DecaySettings = DecaySettings()
    targets: tuple[DecayTarget, ...] | None = None


@dataclass(frozen=True)
class DecaySimulator(ExactSimulator):
    patients: int

    def expected(self, sets):
        return share_ill(sets, np.array([target.day for target in self.targets]))

    def simulate(self, sets, streams):
        pairs = zip(self.expected(sets), map(np.random.default_rng, streams), strict=True)
        return np.array([rng.binomial(self.patients, p) for p, rng in pairs]) / self.patients


def _curves(sets):
    return share_ill(sets[["start", "rate"]].to_numpy(), DAYS)


_COURSE = Panel("Still ill", _curves, Axis("Share"), DAYS, Axis("Day"))
SMALL = {
    "training_sets": 60,
    "test_sets": 15,
    "population": 40,
    "generations": 5,
    "replications": 1,
    "fits": 2,
}


class DecayModel(Model):
    title = "the decay model"
    study_type = DecayStudy
    parameters = (
        Parameter("start", "s", "Share ill at first", "", "Illness", 0.5, (0.1, 1), 1),
        Parameter("rate", "r", "Recovery", "per day", "Illness", 0.2, (0.02, 0.8), 10),
    )
    outputs: ClassVar = {"ill": ModelOutput("Still ill")}
    views = (
        View("course", "Course", (Figure("course", "Course", "By day.", lambda _: [_COURSE]),)),
    )

    def instance(self, study, parameters):
        return DecaySimulator(parameters, study.used_targets, study.settings.patients)

    @property
    def examples(self):
        targets = [
            {"name": "ill", "day": day, "value": 0.8 * np.exp(-0.3 * day), "se": 0.01}
            for day in (1, 5)
        ]
        return {"flu": Study(model="decay", name="Flu", targets=targets, settings=SMALL)}
