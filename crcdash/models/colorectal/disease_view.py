"""What parameter sets mean for the disease."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from crcdash.arrays import Floats
from crcdash.models.colorectal.life_table import LifeTable
from crcdash.models.colorectal.parameters import ALL_PARAMETERS, completed
from crcdash.models.colorectal.study import ColorectalStudy
from crcdash.models.colorectal.targets import OUTPUTS, SEXES, ColorectalTarget
from crcdash.models.views import Axis, Figure, Panel, View

AGE_AXIS = Axis("Age (years)")
_MAX_SETS = 250
"""Each costs four runs of the exact engine. A judgement: more give smoother bands, but a slower
page."""
_AGES = np.arange(20, 100, 2)

BySex = dict[str, dict[str, Floats]]


@lru_cache(32)
def _remembered(sets: bytes, life_table: LifeTable | None) -> BySex:
    from crcdash.models.colorectal.outcomes import outcomes_of

    values = np.frombuffer(sets).reshape(-1, len(ALL_PARAMETERS))
    return {sex: vars(outcomes_of(values, sex, life_table)) for sex in SEXES}


def _outcomes(sets: pd.DataFrame, study: ColorectalStudy) -> BySex:
    given = [parameter for parameter in ALL_PARAMETERS if parameter.name in sets]
    values = completed(sets[[parameter.name for parameter in given]].to_numpy(), given)
    return _remembered(values.tobytes(), study.life_table)


def _pick(sex: str, field: str, index: tuple, outcomes: BySex) -> Floats:
    return outcomes[sex][field][:, *index]


def target_bars(
    targets: Sequence[ColorectalTarget], name: str, sex: str
) -> list[tuple[float, float, float]]:
    """Each target as a bar across the ages that it pools."""
    shown = (t for t in targets if (t.name, t.sex) == (name, sex) and t.use != "omit")
    return [(target.age_from, target.age_to + 1, target.value) for target in shown]


def _prevalence(study: ColorectalStudy) -> list[Panel]:
    return [
        Panel(
            label,
            partial(_pick, sex, "prevalence", (_AGES, column)),
            Axis("Prevalence (%)"),
            _AGES + 0.5,
            AGE_AXIS,
            people,
            target_bars(study.targets or (), name, sex),
        )
        for sex, people in SEXES.items()
        for column, (name, label) in enumerate(OUTPUTS.items())
    ]


def _cancer(_: ColorectalStudy) -> list[Panel]:
    panels = []
    for sex, people in SEXES.items():
        incidence = partial(_pick, sex, "incidence", (_AGES,))
        risk, dwell = (partial(_pick, sex, field, ()) for field in ("lifetime_risk", "dwell_time"))
        rate = Axis("Per 100,000 a year")
        panels += [
            Panel("Cancer incidence", incidence, rate, _AGES + 0.5, AGE_AXIS, people),
            Panel("Lifetime cancer risk", risk, Axis("Percent"), subtitle=people),
            Panel("Adenoma dwell time", dwell, Axis("Years"), subtitle=people),
        ]
    return panels


DISEASE = View(
    "disease",
    "Disease",
    (
        Figure(
            "prevalence",
            "Prevalence by age",
            "From the exact engine, with no screening. A target is a mean over its ages, so sets "
            "that meet it equally well can still disagree at any one age.",
            _prevalence,
            _outcomes,
            _MAX_SETS,
        ),
        Figure(
            "cancer",
            "Cancer",
            "Incidence counts cancers when they arise, some years before diagnosis. Lifetime risk "
            "runs to age 100. Dwell time runs from an adenoma's onset to the first cancer, and "
            "decides how often screening is worthwhile. Boxes hold 50% of sets, and whiskers 95%.",
            _cancer,
            _outcomes,
            _MAX_SETS,
        ),
    ),
)
