"""From what is typed on the set-up page to a plan, or to a problem for each field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from crcdash.errors import InputError
from crcdash.runs.plan import Plan, plan_study
from crcdash.study.study import Study
from crcdash.study.targets import Target


@dataclass(frozen=True)
class Form:
    typed: Mapping[str, Any]
    """By dotted field name, such as `seed`, `bounds.onset_max` or `targets.0.value`."""
    target_rows: Sequence[dict[str, Any]]

    def plan(self) -> Plan:
        """Raises an `InputError` that names every faulty field at once, as `typed` does."""
        problems: dict[str, str] = {}
        try:
            study = self._study(self.typed)
        except InputError as error:
            # The model's own checks still run on the fields that could be read.
            problems = error.problems
            try:
                study = self._study({k: v for k, v in self.typed.items() if k not in problems})
            except InputError as further:
                raise InputError(further.problems | problems) from None
        try:
            plan = plan_study(study)
        except InputError as error:
            places = {
                f"targets.{Target(**row).key}": f"targets.{index}.value"
                for index, row in enumerate(self.target_rows)
            }
            problems = {places.get(k, k): text for k, text in error.problems.items()} | problems
        if problems:
            raise InputError(problems)
        return plan

    def _study(self, typed: Mapping[str, Any]) -> Study:
        def section(name: str) -> dict[str, Any]:
            prefix = f"{name}."
            return {k.removeprefix(prefix): v for k, v in typed.items() if k.startswith(prefix)}

        return Study(
            **{name: value for name, value in typed.items() if "." not in name},
            bounds=section("bounds"),
            settings={name: text for name, text in section("settings").items() if text.strip()},
            targets=[
                row | {"value": typed.get(f"targets.{index}.value", row["value"])}
                for index, row in enumerate(self.target_rows)
            ],
        )
