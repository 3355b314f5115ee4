"""What a study of the colorectal model decides, beyond what every study does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from crcdash.errors import InputError
from crcdash.models.colorectal.life_table import LifeTable, names_files, read_life_table
from crcdash.models.colorectal.targets import ColorectalTarget, ColorectalTargetReader
from crcdash.study.fields import whole_number
from crcdash.study.settings import PresetName, Settings
from crcdash.study.study import NamedModelStudy
from crcdash.study.target_tables import TargetReader

MAX_PEOPLE = 20_000_000_000
"""A judgement: about two hours of one core, at the cost that `BirthCohort` assumes."""

Cohort = Annotated[int, whole_number(100, 10_000_000)]


class ColorectalSettings(Settings):
    cohort: Annotated[Cohort, Field(title="People per set")] = 25_000

    @property
    def size_in_words(self) -> str:
        return f"{self.cohort:,} people"

    @model_validator(mode="after")
    def _has_few_enough_people(self) -> Self:
        if self.engine == "micro" and self.cohort * self.simulation_budget > MAX_PEOPLE:
            raise InputError({"budget": f"cohort × budget must be at most {MAX_PEOPLE:,}"})
        if self.cohort * (self.training_sets + self.test_sets) > MAX_PEOPLE:
            problem = f"cohort × (training + test sets) must be at most {MAX_PEOPLE:,}"
            raise InputError({"cohort": problem})
        return self


class ColorectalStudy(NamedModelStudy):
    """A `Study` that may also have a `life_table` of deaths from other causes. That is a table's
    path, a list of one for each sex, or a mapping such as `{"file": "deaths.csv", "year": 2020}`.
    """

    target_reader: ClassVar[TargetReader] = ColorectalTargetReader()

    settings: ColorectalSettings = ColorectalSettings()
    targets: tuple[ColorectalTarget, ...] | None = None
    life_table: LifeTable | None = None

    @classmethod
    def preset_sizes(
        cls, preset: PresetName, fields: Mapping[str, Any], budget: object
    ) -> dict[str, Any]:
        cohort = 100_000 if preset == "paper" else 25_000
        return super().preset_sizes(preset, fields, budget) | {"cohort": cohort}

    @classmethod
    def with_tables_read(cls, fields: dict[str, Any], folder: Path) -> dict[str, Any]:
        fields = super().with_tables_read(fields, folder)
        if names_files(fields.get("life_table")):
            fields["life_table"] = read_life_table(fields["life_table"], folder)
        return fields
