"""A study's targets as searches, tables and figures see them: outputs, grouped into objectives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from crcdash.arrays import Flags, Floats
from crcdash.study.criteria import Criterion, misfit


@dataclass(frozen=True)
class Output:
    """A target, as tables and figures name it."""

    key: str
    label: str
    unit: str
    target: float
    group: str | None
    """The objective that it counts towards. One that is kept for validation has none."""
    standard_error: float | None = None


@dataclass(frozen=True)
class Objective:
    key: str
    label: str
    unit: str
    members: tuple[int, ...]
    """Its outputs, by position."""


@dataclass(frozen=True)
class Objectives(Sequence[Objective]):
    """Methods take values of shape (sets, outputs)."""

    outputs: tuple[Output, ...]

    @cached_property
    def targets(self) -> Floats:
        return np.array([output.target for output in self.outputs])

    @cached_property
    def standard_errors(self) -> Floats:
        return np.array([output.standard_error or np.nan for output in self.outputs])

    @cached_property
    def fitted(self) -> Flags:
        return np.array([output.group is not None for output in self.outputs])

    @cached_property
    def groups(self) -> tuple[Objective, ...]:
        found = []
        for group in filter(None, dict.fromkeys(output.group for output in self.outputs)):
            members = tuple(i for i, output in enumerate(self.outputs) if output.group == group)
            first = self.outputs[members[0]]
            label = first.label if first.key == group and len(members) == 1 else group
            found.append(Objective(group, label, first.unit, members))
        return tuple(found)

    def __getitem__(self, index: Any) -> Any:
        return self.groups[index]

    def __len__(self) -> int:
        return len(self.groups)

    def summed(self, values: Floats) -> Floats:
        """(sets, objectives), from a value for each output."""
        return np.column_stack([values[:, each.members].sum(axis=1) for each in self.groups])

    def misfits(self, criterion: Criterion, values: Floats) -> Floats:
        """(sets, objectives)."""
        targets = np.where(self.fitted, self.targets, np.nan)
        return self.summed(misfit(criterion, values, targets, self.standard_errors))

    def plottable_misfits(self, criterion: Criterion, values: Floats) -> Floats:
        """A log axis has no place for a perfect fit."""
        least = self.misfits(criterion, (self.targets * (1 + 1e-9))[None])
        return np.maximum(self.misfits(criterion, values), np.where(least > 0, least, 1e-30))
