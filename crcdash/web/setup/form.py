"""From what is typed on the set-up page to a plan, or to a problem for each field."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dash import ALL, Input, State

from crcdash.calibration.plan import Plan, plan_study
from crcdash.errors import InputError
from crcdash.models.protocol import Model
from crcdash.study.registry import EXTERNAL_MODEL, load_model
from crcdash.study.study import Study
from crcdash.study.target_tables import fields_from
from crcdash.web.run_service import RunService, installed_name

Rows = list[dict[str, str]]


def each(kind: str, which: Any = ALL) -> dict[str, Any]:
    return {"type": kind, "name": which}


def model_referred_to(reference: Mapping[str, Any]) -> Model:
    return load_model(installed_name(reference["name"]) if "name" in reference else EXTERNAL_MODEL)


def controls(role: type[Input] | type[State]) -> dict[str, Any]:
    """The whole form, as a callback's inputs or states."""
    kinds = ("field", "choice", "low", "high", "fixed-at")
    return {
        "values": {kind: role(each(kind), "value") for kind in kinds}
        | {"fixed": role(each("fixed"), "checked"), "kept": role(each("kept"), "data")},
        "ids": {kind: State(each(kind), "id") for kind in ("field", "choice", "fixed", "kept")},
    }


@dataclass(frozen=True)
class Form:
    service: RunService
    typed: Mapping[str, Any]
    """By dotted field name, such as `seed`, `bounds.onset_max` or `targets.0.value`."""
    kept: Mapping[str, Any]
    """What has no field to type in: the targets' rows, the model, and tables that were read."""

    @classmethod
    def of(cls, service: RunService, values: dict[str, list], ids: dict[str, list]) -> "Form":
        def named(kind: str) -> dict[str, Any]:
            return {id["name"]: value for id, value in zip(ids[kind], values[kind], strict=True)}

        typed = {name: value or "" for name, value in (named("field") | named("choice")).items()}
        for index, id in enumerate(ids["fixed"]):
            ends = values["low"][index], values["high"][index]
            is_fixed = values["fixed"][index]
            typed[f"bounds.{id['name']}"] = values["fixed-at"][index] if is_fixed else ends
        return cls(service, typed, named("kept"))

    @property
    def target_rows(self) -> Rows:
        return self._rows_with(self.typed)

    @property
    def model(self) -> Model:
        return model_referred_to(self.kept["model"])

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
            problems = dict(map(self._at_field, error.problems.items())) | problems
        if problems:
            raise InputError(problems)
        return plan

    def _at_field(self, problem: tuple[str, str]) -> tuple[str, str]:
        """A problem of the study's, placed at the field in which it can be put right."""
        place, text = problem
        field = f"bounds.{place.partition('.')[2]}"
        if place.startswith("priors.") and field in self.typed:
            return field, f"its prior {text}"
        reader = self.model.study_type.target_reader
        for index, row in enumerate(self.kept["targets"]):
            field = f"targets.{index}.value"
            with suppress(InputError):
                if field in self.typed and place == f"targets.{reader.target_from(row).key}":
                    return field, text
        return problem

    def _rows_with(self, typed: Mapping[str, Any]) -> Rows:
        rows: Sequence[dict[str, str]] = self.kept["targets"]
        return [
            row | {"value": typed.get(f"targets.{i}.value", row["value"])}
            for i, row in enumerate(rows)
        ]

    def _study(self, typed: Mapping[str, Any]) -> Study:
        def section(name: str) -> dict[str, Any]:
            prefix = f"{name}."
            return {k.removeprefix(prefix): v for k, v in typed.items() if k.startswith(prefix)}

        columns = typed.get("model.parameters") or None
        # Only these fields come from the browser, so that it can name neither code nor a file.
        return Study.from_record(
            {name: typed[name] for name in ("name", "seed", "criterion", "preset") if name in typed}
            | {each.field: self.kept.get(each.field) for each in self.model.attachments}
            | {
                "model": self.service.model_at(self.kept["model"], columns),
                "priors": self.kept.get("priors"),
                "posterior": typed.get("posterior") == "yes",
                "bounds": section("bounds"),
                "settings": {k: text for k, text in section("settings").items() if text.strip()},
                "targets": [fields_from(row) for row in self._rows_with(typed)] or None,
            }
        )
