"""A study: everything that a user decides about a calibration."""

import tomllib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import tomli_w
from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from crcdash.errors import InputError
from crcdash.study.criteria import CRITERIA, Criterion, CriterionChoice
from crcdash.study.fields import AnyCase, Checked, Seed, as_number, plain_errors
from crcdash.study.parameters import Box, Parameter
from crcdash.study.settings import PRESETS, PresetName, Settings
from crcdash.study.targets import MOST_TARGETS, Target, read_targets


def _as_bound(value: Any) -> float | tuple[float, float]:
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return as_number(value)
    if len(value) != 2:
        raise ValueError("must be [lower, upper], or one number to fix the parameter")
    ends = []
    for end, given in zip(("lower", "upper"), value, strict=True):
        try:
            ends.append(as_number(given))
        except ValueError as error:
            raise ValueError(f"the {end} bound {error}") from None
    low, high = ends
    if low > high:
        raise ValueError(f"the lower bound, {low:g}, is above the upper bound, {high:g}; swap them")
    if low == high:
        raise ValueError(f"the range is empty; widen it, or fix the parameter at {low:g}")
    return low, high


def _as_targets(value: Any) -> Any:
    if isinstance(value, Mapping):
        value = [{"name": name, "value": observed} for name, observed in value.items()]
    elif hasattr(value, "iterrows"):
        value = [row.dropna().to_dict() for _, row in value.iterrows()]
    if isinstance(value, Sequence) and not 0 < len(value) <= MOST_TARGETS:
        raise ValueError(f"must be at least 1 and at most {MOST_TARGETS}")
    return value


class Study(Checked):
    """What to calibrate, and how. Whatever is left out takes the model's or the preset's default.

    Args:
        name: What the list of runs calls it.
        targets: A mapping of output to value, a DataFrame, a list of rows, or a table's path.
        criterion: "sse", "poisson" or "both".
        bounds: `(lower, upper)` for a parameter, or one number to fix it.
        preset: "quick" or "paper".
        settings: Sizes that override the preset's, such as `{"population": 1000}`.
        seed: The search seed. The design has its own, among the settings.

    Raises:
        InputError: Names each field that is wrong.
    """

    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)] = ""
    criterion: Annotated[CriterionChoice, AnyCase] = "sse"
    preset: Annotated[PresetName, AnyCase] = "quick"
    seed: Seed = 1
    settings: Settings = PRESETS["quick"]
    bounds: dict[str, Annotated[float | tuple[float, float], BeforeValidator(_as_bound)]] = Field(
        default_factory=dict
    )
    targets: Annotated[tuple[Target, ...] | None, BeforeValidator(_as_targets)] = None

    def __init__(self, /, **fields: Any) -> None:
        if isinstance(fields.get("targets"), str | PathLike):
            fields["targets"] = read_targets(Path(fields["targets"]))
        with plain_errors():
            super().__init__(**fields)

    @model_validator(mode="before")
    @classmethod
    def _fill_settings_from_preset(cls, fields: dict[str, Any]) -> dict[str, Any]:
        preset = dict[str, Settings](PRESETS.items()).get(str(fields.get("preset")).strip().lower())
        overrides = fields.get("settings", {})
        if preset is None or not isinstance(overrides, Mapping):
            return fields
        return fields | {"settings": preset.model_dump() | dict(overrides)}

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        return CRITERIA if self.criterion == "both" else (self.criterion,)

    def box(self, parameters: Sequence[Parameter]) -> Box:
        """The bounds on a model's parameters, in their order."""
        bounds = [np.broadcast_to(self.bounds.get(p.name, p.default_bounds), 2) for p in parameters]
        return Box(*np.array(bounds).T)

    def changed(self, **fields: Any) -> Self:
        """A copy with some fields replaced. A new preset replaces the sizes of the old one."""
        kept = dict(self)
        if "preset" in fields:
            old = dict(PRESETS[self.preset])
            kept["settings"] = {key: value for key, value in self.settings if value != old[key]}
        return type(self)(**kept | fields)

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> Self:
        """Read a study file. A target table that it names is found relative to it."""
        from crcdash.tables import read_text

        path = Path(path)
        try:
            fields = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError({str(path): f"is not valid TOML: {error}"}) from None
        if isinstance(fields.get("targets"), str):
            fields["targets"] = read_targets(path.parent / fields["targets"])
        try:
            return cls(**fields)
        except InputError as error:
            raise error.within(path) from None

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json", exclude_none=True))
