"""What groups of sets mean for the disease."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from crcdash.analysis.bands import band_of
from crcdash.analysis.fronts import evenly_thinned
from crcdash.figures.bands import add_band, add_default_and_key
from crcdash.figures.grid import Grid
from crcdash.figures.groups import Group
from crcdash.figures.style import DEFAULT_LINE, TARGET_LINE, Spec, axis_title
from crcdash.simulators.colon.model import OUTPUTS
from crcdash.simulators.colon.outcomes import Outcomes, outcomes_of
from crcdash.simulators.colon.parameters import ALL_PARAMETERS, DEFAULTS, PARAMETERS, completed
from crcdash.study.life_table import LifeTable
from crcdash.study.targets import Target

MOST_SETS = 250
SEXES = {"male": "men", "female": "women"}
AGE_AXIS = axis_title("Age (years)")
_AGES = np.arange(20, 100, 2)
_NAMES = [parameter.name for parameter in PARAMETERS]
_DEFAULT = pd.DataFrame([DEFAULTS], columns=_NAMES)


@lru_cache(64)
def _remembered(sets: bytes, sex: str, life_table: LifeTable | None) -> Outcomes:
    return outcomes_of(np.frombuffer(sets).reshape(-1, len(ALL_PARAMETERS)), sex, life_table)


def outcomes(sets: pd.DataFrame, sex: str, life_table: LifeTable | None = None) -> Outcomes:
    given = [parameter for parameter in ALL_PARAMETERS if parameter.name in sets]
    values = completed(sets[[parameter.name for parameter in given]].to_numpy(), given)
    return _remembered(values.tobytes(), sex, life_table)


def thinned(groups: Sequence[Group]) -> list[Group]:
    """The groups share `MOST_SETS` evenly spaced sets, as each costs four runs of the engine."""
    return [replace(g, sets=evenly_thinned(g.sets, MOST_SETS // len(groups))) for g in groups]


def add_targets(grid: Grid, targets: Sequence[Target], name: str, sex: str) -> None:
    """Each target as a bar across the ages that it pools."""
    for target in targets:
        if (target.name, target.sex) == (name, sex):
            ends = {"x": [target.age_from, target.age_to + 1], "y": [target.value] * 2}
            hover = {"hovertemplate": "Target: %{y:.4g}%<extra></extra>"}
            grid.add(
                {"type": "scatter", "mode": "lines", "name": "Target", "line": TARGET_LINE}
                | ends
                | hover
            )


def prevalence_bands(groups: Sequence[Group], targets: Sequence[Target]) -> Spec:
    grid, groups = Grid(len(SEXES) * len(OUTPUTS), len(OUTPUTS), row_pixels=250), thinned(groups)
    for sex, people in SEXES.items():
        for column, (name, label) in enumerate(OUTPUTS.items()):
            grid.panel(f"<b>{label}</b>, {people}", AGE_AXIS, axis_title("Prevalence (%)"))
            for group in groups:
                add_band(
                    grid, group, _AGES + 0.5, outcomes(group.sets, sex).prevalence[:, _AGES, column]
                )
            add_default_and_key(
                grid, _AGES + 0.5, outcomes(_DEFAULT, sex).prevalence[0, _AGES, column]
            )
            add_targets(grid, targets, name, sex)
    return grid.figure()


def cancer_bands(groups: Sequence[Group], life_table: LifeTable | None = None) -> Spec:
    """Incidence by age, then lifetime risk and dwell time as a box for each group."""
    grid, groups = Grid(6, 3, row_pixels=250), thinned(groups)
    for sex, people in SEXES.items():
        default = outcomes(_DEFAULT, sex, life_table)
        y_axis = axis_title("Per 100,000 a year")
        grid.panel(f"<b>Cancer incidence</b>, {people}", AGE_AXIS, y_axis)
        for group in groups:
            add_band(
                grid, group, _AGES + 0.5, outcomes(group.sets, sex, life_table).incidence[:, _AGES]
            )
        add_default_and_key(grid, _AGES + 0.5, default.incidence[0, _AGES])
        for field, title, unit in (
            ("lifetime_risk", "Lifetime cancer risk", "Percent"),
            ("dwell_time", "Adenoma dwell time", "Years"),
        ):
            grid.panel(
                f"<b>{title}</b>, {people}",
                {"type": "category", "range": [-0.7, len(groups) - 0.3]},
                axis_title(unit) | {"rangemode": "tozero"},
            )
            for group in groups:
                grid.add(_box(group, getattr(outcomes(group.sets, sex, life_table), field)))
            grid.line_at("y", float(getattr(default, field)[0]), DEFAULT_LINE)
    return grid.figure(left_margin=68)


def _box(group: Group, values: np.ndarray) -> Spec:
    band = band_of(values[:, None])
    return {
        "type": "box",
        "x": [group.label],
        "lowerfence": band.low_95,
        "q1": band.low_50,
        "median": band.median,
        "q3": band.high_50,
        "upperfence": band.high_95,
        "line": {"color": group.colour},
        "width": 0.4,
        "yhoverformat": ".3g",
        "hoverinfo": "y",
    }
