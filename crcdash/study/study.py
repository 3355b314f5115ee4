"""A study: everything that a user decides about a calibration."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
import tomli_w
from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from crcdash.errors import InputError, placed_in
from crcdash.io.tables import read_bytes
from crcdash.study.criteria import CRITERIA, Criterion, CriterionChoice
from crcdash.study.fields import AnyCase, Checked, Seed, as_number, plain_errors
from crcdash.study.parameters import Box, Parameter
from crcdash.study.prior_tables import read_priors
from crcdash.study.priors import Prior
from crcdash.study.registry import DEFAULT_MODEL, load_model, name_of
from crcdash.study.settings import PRESETS, PresetName, Settings
from crcdash.study.target_tables import TargetReader
from crcdash.study.targets import MAX_TARGETS, Target


def is_range(bound: Any) -> bool:
    is_sized = hasattr(bound, "__len__") and getattr(bound, "ndim", 1) > 0
    return is_sized and not isinstance(bound, str)


def _as_bound(value: Any) -> float | tuple[float, float]:
    if not is_range(value):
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


_Bound = Annotated[float | tuple[float, float], BeforeValidator(_as_bound)]


def _as_criterion(value: Any) -> str:
    text = str(value).strip().lower()
    return "chi-square" if re.fullmatch(r"chi[ _-]?(2|squared?)", text) else text


def _type_for(fields: Mapping[str, Any]) -> "type[Study]":
    return load_model(name_of(fields.get("model"))).study_type


class Study(Checked):
    """What to calibrate, and how. Whatever is left out takes the model's or the preset's default.

    Args:
        name: What the list of runs calls it.
        targets: A mapping of output to value, a DataFrame, a list of rows, or a table's path.
        model: A function `simulate(params, seed)`, a mapping with the fields of a study file's
            `[model]`, or the name of an installed model. The default is the bundled one. A model
            may take further fields of its own.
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
    model: Any = None
    settings: Settings = Settings()
    bounds: dict[str, _Bound] = Field(default_factory=dict)
    targets: tuple[Target, ...] | None = None
    priors: dict[str, Prior] | None = None

    target_reader: ClassVar[TargetReader] = TargetReader()

    def __new__(cls, /, **fields: Any) -> "Study":
        # As `pathlib.Path` does, it makes the subclass that suits: that of the model named.
        return super().__new__(_type_for(fields) if cls is Study else cls)

    def __init__(self, /, **fields: Any) -> None:
        self._validate(self.with_tables_read(fields, Path()))

    def _validate(self, fields: dict[str, Any]) -> None:
        with plain_errors():
            super().__init__(**{name: v for name, v in fields.items() if v is not None})

    @classmethod
    def with_tables_read(cls, fields: dict[str, Any], folder: Path) -> dict[str, Any]:
        """The fields, with each table's contents in place of its path or DataFrame."""
        read = dict(fields)
        for name, reader in (("targets", cls.target_reader.targets), ("priors", read_priors)):
            if isinstance(given := fields.get(name), str | PathLike):
                read[name] = reader(folder / given)
            elif isinstance(given, pd.DataFrame):
                read[name] = reader(given)
        return read

    @classmethod
    def preset_sizes(
        cls, preset: PresetName, fields: Mapping[str, Any], budget: object
    ) -> dict[str, Any]:
        """What each setting would be if it were left out. `fields` and the `budget` that they give
        are not checked yet, so whatever is wrong in them is passed over here."""
        return cls.model_fields["settings"].default.model_dump() | PRESETS[preset]

    @model_validator(mode="before")
    @classmethod
    def _fill_settings_from_preset(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(fields.get("settings", {}), Mapping | Settings):
            return fields
        given = dict(fields.get("settings", {}))
        is_paper = str(fields.get("preset")).strip().lower() == "paper"
        usual = cls.preset_sizes("paper" if is_paper else "quick", fields, given.get("budget"))
        return fields | {"settings": usual | {k: v for k, v in given.items() if v is not None}}

    @field_validator("targets", mode="before")
    @classmethod
    def _as_rows(cls, value: Any) -> Any:
        if isinstance(value, Mapping):
            value = [{"name": name, "value": observed} for name, observed in value.items()]
        if not isinstance(value, list | tuple):
            return value
        if not 0 < len(value) <= MAX_TARGETS:
            raise ValueError(f"must be at least 1 and at most {MAX_TARGETS}")
        return [row.model_dump() if isinstance(row, Target) else row for row in value]

    @property
    def model_name(self) -> str:
        return name_of(self.model)

    @property
    def usual_settings(self) -> dict[str, Any]:
        """What each setting would be if it were left out."""
        budget = self.preset_sizes(self.preset, dict(self), None)["budget"]
        return self.preset_sizes(self.preset, dict(self), self.settings.budget) | {"budget": budget}

    @property
    def unused_settings(self) -> tuple[str, ...]:
        """Those that mean nothing for its model, which the set-up page leaves out."""
        return ()

    @property
    def own_settings(self) -> dict[str, Any]:
        """The settings that differ from the preset's."""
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
        """A copy with some fields replaced. Sizes that were left out stay so.

        Args:
            **fields: Any of the study's arguments.

        Returns:
            The new study.

        Raises:
            InputError: Names each field that is wrong.
        """
        kept = dict(self)
        if fields.keys() & {"preset", "model", "bounds"}:
            kept["settings"] = self.own_settings
        return cast(Self, Study(**kept | fields))

    def with_budget(self, budget: int | None) -> Self:
        """A copy with this many simulations as its budget; or, for None, the study itself."""
        if budget is None:
            return self
        return self.changed(settings=self.own_settings | {"budget": budget})

    @classmethod
    def from_toml(cls, path: str | PathLike[str], **changes: Any) -> Self:
        """Read a study file.

        Args:
            path: The file. Those that it names are found relative to it.
            **changes: Fields that replace the file's.

        Returns:
            The study, with its tables read.

        Raises:
            InputError: If the file cannot be read, or a field is wrong.
        """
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
        for replaced in changes.keys() & {"targets", "priors"}:
            fields.pop(replaced, None)
        fields = _type_for(fields).with_tables_read(fields, path.parent)
        with placed_in(path):
            study = cls(**fields)
        return study.changed(**changes)

    @classmethod
    def from_record(cls, fields: dict[str, Any]) -> Self:
        """From a stored study, which holds its tables and so can never make us read a file."""
        study = cls.__new__(cls, **fields)
        study._validate(fields)
        return cast(Self, study)

    def to_toml(self) -> str:
        """The text of a study file, which holds its tables and has every setting."""
        return tomli_w.dumps(self.model_dump(mode="json", exclude_none=True))


class NamedModelStudy(Study):
    """A study of a model that is installed with crcdash or beside it."""

    model: str = DEFAULT_MODEL
