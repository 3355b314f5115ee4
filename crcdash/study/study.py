"""A study: everything that a user decides about a calibration."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
import tomli_w
from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from crcdash.errors import InputError
from crcdash.study.criteria import CRITERIA, Criterion, CriterionChoice
from crcdash.study.fields import AnyCase, Checked, Seed, as_number, plain_errors
from crcdash.study.life_table import LifeTable, names_files, read_life_table
from crcdash.study.model_source import ModelSource
from crcdash.study.parameters import Box, Parameter
from crcdash.study.prior_tables import read_priors
from crcdash.study.priors import Prior
from crcdash.study.settings import PRESETS, PresetName, Settings, own_model_sizes
from crcdash.study.target_tables import read_targets
from crcdash.study.targets import MOST_TARGETS, Target
from crcdash.tables import read_bytes

_TABLES = ("targets", "life_table", "priors")


def _is_range(bound: Any) -> bool:
    is_sized = hasattr(bound, "__len__") and getattr(bound, "ndim", 1) > 0
    return is_sized and not isinstance(bound, str)


def _as_bound(value: Any) -> float | tuple[float, float]:
    if not _is_range(value):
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


def _as_criterion(value: Any) -> str:
    text = str(value).strip().lower()
    return "chi-square" if re.fullmatch(r"chi[ _-]?(2|squared?)", text) else text


def _as_targets(value: Any) -> Any:
    if isinstance(value, Mapping):
        value = [{"name": name, "value": observed} for name, observed in value.items()]
    if isinstance(value, Sequence) and not 0 < len(value) <= MOST_TARGETS:
        raise ValueError(f"must be at least 1 and at most {MOST_TARGETS}")
    return value


class Study(Checked):
    """What to calibrate, and how. Whatever is left out takes the model's or the preset's default.

    Args:
        name: What the list of runs calls it.
        targets: A mapping of output to value, a DataFrame, a list of rows, or a table's path.
        model: Your own model, instead of the bundled one: a function `simulate(params, seed)`, or a
            mapping with the fields of a study file's `[model]`.
        life_table: For the bundled model, deaths from other causes: a table's path, a list of
            one for each sex, or a mapping such as `{"file": "deaths.csv", "year": 2020}`.
        criterion: "sse", "poisson", "both" of those, or "chi-square".
        bounds: `(lower, upper)` for a parameter, or one number to fix it.
        preset: "quick" or "paper".
        settings: Sizes that override the preset's, such as `{"population": 1000}`.
        posterior: Whether to draw a posterior too. Each fitted target then needs its uncertainty.
        priors: A table, or by parameter "log-uniform" or a mapping such as
            `{"distribution": "normal", "mean": 1, "sd": 0.2}`. The default is uniform.
        sensitivity: Whether the files and the report get the Sobol indices and identifiability.
            A posterior implies it.
        seed: The search seed. The design has its own, among the settings.

    Raises:
        InputError: Names each field that is wrong.
    """

    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)] = ""
    criterion: Annotated[CriterionChoice, BeforeValidator(_as_criterion)] = "sse"
    preset: Annotated[PresetName, AnyCase] = "quick"
    seed: Seed = 1
    posterior: bool = False
    sensitivity: bool = False
    model: ModelSource | None = None
    settings: Settings = PRESETS["quick"]
    bounds: dict[str, Annotated[float | tuple[float, float], BeforeValidator(_as_bound)]] = Field(
        default_factory=dict
    )
    targets: Annotated[tuple[Target, ...] | None, BeforeValidator(_as_targets)] = None

    life_table: LifeTable | None = None
    priors: dict[str, Prior] | None = None

    def __init__(self, /, **fields: Any) -> None:
        with plain_errors():
            super().__init__(**_with_tables_read(fields, Path()))

    @model_validator(mode="before")
    @classmethod
    def _fill_settings_from_preset(cls, fields: dict[str, Any]) -> dict[str, Any]:
        overrides = fields.get("settings", {})
        if not isinstance(overrides, Mapping):
            return fields
        return fields | {"settings": _usual_settings(fields, overrides) | dict(overrides)}

    @property
    def usual_settings(self) -> dict[str, Any]:
        """What each setting would be if it were left out."""
        fields = dict(self)
        budget = _usual_settings(fields, {})["budget"]
        return _usual_settings(fields, dict(self.settings)) | {"budget": budget}

    @property
    def own_settings(self) -> dict[str, Any]:
        usual = self.usual_settings
        return {key: value for key, value in self.settings if value != usual[key]}

    @property
    def wants_sensitivity(self) -> bool:
        return self.sensitivity or self.posterior

    @property
    def used_targets(self) -> tuple[Target, ...]:
        return tuple(target for target in self.targets or () if target.use != "omit")

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        return CRITERIA[:2] if self.criterion == "both" else (self.criterion,)

    def box(self, parameters: Sequence[Parameter]) -> Box:
        """The bounds on a model's parameters, in their order."""
        bounds = [np.broadcast_to(self.bounds.get(p.name, p.default_bounds), 2) for p in parameters]
        low, high = np.array(bounds, float).T
        return Box(low, high, np.array([parameter.log for parameter in parameters]))

    def changed(self, **fields: Any) -> Self:
        """A copy with some fields replaced. Sizes that were left out stay so."""
        kept = dict(self)
        if fields.keys() & {"preset", "model", "bounds"}:
            kept["settings"] = self.own_settings
        return type(self)(**kept | fields)

    def with_budget(self, budget: int | None) -> Self:
        return (
            self
            if budget is None
            else self.changed(settings=self.own_settings | {"budget": budget})
        )

    @classmethod
    def from_toml(cls, path: str | PathLike[str], **changes: Any) -> Self:
        """Read a study file. The files that it names are found relative to it."""
        path = Path(path)
        try:
            fields = tomllib.loads(read_bytes(path).decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError({str(path): "is not UTF-8, as TOML must be; save it so"}) from None
        except tomllib.TOMLDecodeError as error:
            raise InputError({str(path): f"is not valid TOML: {error}"}) from None
        if isinstance(model := fields.get("model"), dict):
            model["folder"] = path.parent / str(model.get("folder", ""))
        if "model" in changes:
            fields["model"] = changes["model"]
        fields = {
            name: value
            for name, value in fields.items()
            if name not in _TABLES or name not in changes
        }
        fields = _with_tables_read(fields, path.parent)
        try:
            study = cls(**fields)
        except InputError as error:
            raise error.within(path) from None
        return study.changed(**changes)

    @classmethod
    def from_record(cls, fields: dict[str, Any]) -> Self:
        """From a stored study, which holds its tables and so can never make us read a file."""
        is_path = any(isinstance(fields.get(name), str) for name in _TABLES)
        if is_path or names_files(fields.get("life_table")):
            raise ValueError("a stored study names no file")
        return cls(**fields)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json", exclude_none=True))


def _with_tables_read(fields: dict[str, Any], folder: Path) -> dict[str, Any]:
    read = dict(fields)
    targets, is_bundled = fields.get("targets"), fields.get("model") is None
    if isinstance(targets, str | PathLike):
        read["targets"] = read_targets(folder / targets, is_bundled)
    elif isinstance(targets, pd.DataFrame):
        read["targets"] = read_targets(targets, is_bundled)
    if names_files(fields.get("life_table")):
        read["life_table"] = read_life_table(fields["life_table"], folder)
    if isinstance(fields.get("priors"), str | PathLike):
        read["priors"] = read_priors(folder / fields["priors"])
    elif isinstance(fields.get("priors"), pd.DataFrame):
        read["priors"] = read_priors(fields["priors"])
    return read


def _usual_settings(fields: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """From fields that are not checked yet, so whatever is wrong in them is passed over here."""
    preset: PresetName = (
        "paper" if str(fields.get("preset")).strip().lower() == "paper" else "quick"
    )
    usual = PRESETS[preset].model_dump()
    if fields.get("model") is None:
        return usual
    budget, free = None, 0
    with suppress(ValueError):
        budget = Settings(budget=overrides.get("budget")).budget
    with suppress(AttributeError):
        free = sum(map(_is_range, fields.get("bounds", {}).values()))
    return usual | own_model_sizes(preset, free, budget)
