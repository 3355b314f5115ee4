"""The colorectal model, as the rest of crcdash sees it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import ClassVar

import numpy as np

from crcdash.arrays import Floats, row_streams
from crcdash.models.checks import completed, ends_of
from crcdash.models.colorectal.disease_view import DISEASE
from crcdash.models.colorectal.life_table_upload import LifeTableAttachment
from crcdash.models.colorectal.parameters import ALL_PARAMETERS, DEFAULTS, PARAMETERS
from crcdash.models.colorectal.risk_factor_view import RISK_FACTORS
from crcdash.models.colorectal.simulator import ColorectalSimulator
from crcdash.models.colorectal.study import ColorectalStudy
from crcdash.models.colorectal.targets import DEFAULT_TARGETS, OUTPUTS, SEXES, ColorectalTarget
from crcdash.models.protocol import FrontNote, Model, ModelOutput, Survey
from crcdash.study.parameters import Parameter, default_box
from crcdash.study.study import Study

# From these ages on, any population has several times these prevalences.
_MIN_PLAUSIBLE_PERCENT = {
    "early_adenoma": (40, 0.6),
    "advanced_adenoma": (50, 0.2),
    "crc": (55, 0.03),
}
"""Judgements: higher would refuse real targets, and lower would pass fractions as percentages."""
_MIN_SHARE_OF_DEFAULT = 1e-3
"""A judgement: a log scale needs a floor above 0, and this is far below the default bounds."""
_MIN_SIZES = {"training_sets": 50, "test_sets": 10, "budget": 1_000}
"""Judgements: smaller sizes leave too little to fit or test a surrogate of 19 parameters."""
_SURVEY_SIZE = 10_000

# With onset fixed there are only so many lesions to share out among the three states. Each target
# can be met alone, but every gain on one is paid for by another.
CONFLICTING = ColorectalStudy(
    name="Conflicting targets",
    targets=tuple(
        ColorectalTarget(name=n, value=v) for n, v in zip(OUTPUTS, (36, 16, 2.2), strict=True)
    ),
    bounds={
        parameter.name: parameter.default
        for parameter in PARAMETERS
        if not parameter.name.startswith("progression") and not parameter.name.endswith("height")
    },
)


class ColorectalModel(Model):
    title = "the colorectal model"
    parameters = ALL_PARAMETERS
    outputs: ClassVar = {name: ModelOutput(label, "%") for name, label in OUTPUTS.items()}
    quantity = "prevalence by worst lesion"
    study_type = ColorectalStudy
    default_targets = DEFAULT_TARGETS
    views = (RISK_FACTORS, DISEASE)
    attachments = (LifeTableAttachment(),)
    outputs_are_rates = True
    min_difference = "5% in something that data could identify"
    survey = Survey(
        _SURVEY_SIZE,
        tuple(
            ColorectalTarget(name=name, value=1, sex=sex, age_from=age, age_to=age + 4)
            for name, sex, age in product(OUTPUTS, SEXES, range(40, 90, 5))
        ),
        lambda percent: np.sqrt((percent * (100 - percent)).mean(axis=0) / _SURVEY_SIZE),
    )

    def instance(
        self, study: ColorectalStudy, parameters: tuple[Parameter, ...]
    ) -> ColorectalSimulator:
        cohort = study.settings.cohort
        return ColorectalSimulator(parameters, study.used_targets, cohort, study.life_table)

    @cached_property
    def examples(self) -> Mapping[str, Study]:
        return {"default": ColorectalStudy(), "conflicting": CONFLICTING}

    def target_problem(
        self, target: ColorectalTarget, targets: Sequence[ColorectalTarget]
    ) -> str | None:
        if problem := super().target_problem(target, targets):
            return problem
        if not 0 <= target.value <= 100:
            return "must be a prevalence in percent, from 0 to 100"
        # Slow progression does give so few advanced adenomas, so there the early ones decide.
        early = max((each.value for each in targets if each.name == "early_adenoma"), default=0)
        is_early_plausible = early >= _MIN_PLAUSIBLE_PERCENT["early_adenoma"][1]
        if target.name == "advanced_adenoma" and is_early_plausible:
            return None
        age, least = _MIN_PLAUSIBLE_PERCENT[target.name]
        is_old_enough = target.age_from + target.age_to >= 2 * age
        if 0 < target.value < least and is_old_enough and not target.unit:
            return (
                f"looks like a fraction, but values are in percent; write {100 * target.value:.6g},"
                f" or {target.value:g}% if it really is that small"
            )
        return None

    def study_problems(self, study: ColorectalStudy) -> dict[str, str]:
        problems = {
            f"settings.{name}": f"must be at least {least:,} for {self.title}"
            for name, least in _MIN_SIZES.items()
            if (getattr(study.settings, name) or least) < least
        }
        for p in self.parameters:
            low, high = ends_of(study.bounds.get(p.name, p.default))
            least = p.default * _MIN_SHARE_OF_DEFAULT if p.log else 0
            if low < least * (1 - 1e-9) or high > p.largest:
                problems[f"bounds.{p.name}"] = f"must lie between {least:g} and {p.largest:g}"
        return problems

    def describe(self, study: ColorectalStudy) -> str:
        return f"{self.title}, with its own life table" if study.life_table else self.title

    def cite(self, study: ColorectalStudy) -> str:
        source = "CMOST (Prakash et al. 2017)"
        return f"a colorectal adenoma-carcinoma microsimulation, adapted from {source},"

    def explain_front(self, study: Study) -> FrontNote | None:
        if study.targets == DEFAULT_TARGETS:
            box, whole = study.box(PARAMETERS), default_box(PARAMETERS)
            is_narrowed = ((box.low > whole.low) | (box.high < whole.high)).any()
            unless = ", unless your bounds rule that out," if is_narrowed else ""
            text = (
                f"The default targets can all be met at once, so{unless} the true front is a "
                "single point, and what is drawn is the search's remaining error. "
            )
            return FrontNote(text, "conflicting", "Run a study whose targets conflict")
        conflicting = completed(CONFLICTING, PARAMETERS)
        if (study.targets, study.bounds) == (conflicting.targets, conflicting.bounds):
            return FrontNote(
                "These targets conflict. With onset fixed there are only so many lesions, so a "
                "gain on one target costs another, and the front is a real surface."
            )
        return None

    def accepts(self, parameters: Sequence[Parameter], sets: Floats) -> bool:
        """Compiled code trusts the sets that it is given."""
        known = {parameter.name: parameter for parameter in ALL_PARAMETERS}
        ours = [known[parameter.name] for parameter in parameters]
        return (
            ours[: len(PARAMETERS)] == list(PARAMETERS)
            and bool(((sets >= 0) & (sets <= [p.largest for p in ours])).all())
            and bool((sets[:, : len(PARAMETERS)] > 0).all())
        )

    def warm_up(self, exact_only: bool = False) -> None:
        simulator = ColorectalSimulator(PARAMETERS, DEFAULT_TARGETS, cohort=100)
        simulator.expected(DEFAULTS[None])
        if not exact_only:
            simulator.simulate(np.array([DEFAULTS, 2 * DEFAULTS]), row_streams([0], 2))
