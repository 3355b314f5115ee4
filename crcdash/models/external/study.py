"""A study of a user's function, command or tables, whose simulations may be dear."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import field_validator

from crcdash.models.external.source import ModelSource
from crcdash.study.settings import PresetName, Settings
from crcdash.study.study import Study, is_range

# Training sets for each free parameter, the budget, and the fits wanted.
_SIZES = {"quick": (5, 5_000, 100), "paper": (100, 50_000, 250)}
_PER_PARAMETER_ELSEWHERE = 20
"""A round of runs made elsewhere is a long wait, so the first is larger."""


def _names_tables(model: object) -> bool:
    given = (
        model
        if isinstance(model, Mapping)
        else vars(model)
        if isinstance(model, ModelSource)
        else {}
    )
    return given.get("tables") is not None


class ExternalStudy(Study):
    model: ModelSource

    @field_validator("settings", mode="before")
    @classmethod
    def _without_cohort(cls, settings: Any) -> Any:
        """Runs and study files that 0.2 stored have a cohort, which means nothing here."""
        if not isinstance(settings, dict):
            return settings
        return {name: value for name, value in settings.items() if name != "cohort"}

    @classmethod
    def preset_sizes(
        cls, preset: PresetName, fields: Mapping[str, Any], budget: object
    ) -> dict[str, Any]:
        (per_parameter, total, fits), free = _SIZES[preset], 0
        with suppress(ValueError):
            total = Settings.model_validate({"budget": budget}).budget or total
        with suppress(AttributeError):
            free = sum(map(is_range, fields.get("bounds", {}).values()))
        if preset == "quick" and _names_tables(fields.get("model")):
            per_parameter = _PER_PARAMETER_ELSEWHERE
        training = max(min(max(per_parameter * free, 100), total // 5, 5_000), 20)
        sizes = {"training_sets": training, "test_sets": max(training // 4, 10)}
        sizes |= {"fits": fits, "budget": total}
        return super().preset_sizes(preset, fields, budget) | sizes

    @property
    def unused_settings(self) -> tuple[str, ...]:
        return ("engine", "test_sets") if self.model.kind == "tables" else ("engine",)


def has_tables_of_runs(study: Study) -> bool:
    """Whether its model runs elsewhere."""
    return isinstance(study, ExternalStudy) and study.model.kind == "tables"
