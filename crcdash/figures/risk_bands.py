"""The colorectal model's risk factors over many sets (Figure 6 of Sai et al., 2019)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats
from crcdash.figures.bands import add_band, add_default_and_key
from crcdash.figures.grid import Grid
from crcdash.figures.groups import Group
from crcdash.figures.style import (
    Spec,
    axis_title,
)
from crcdash.simulators.colon import factors
from crcdash.simulators.colon.parameters import DEFAULTS, PARAMETERS

# Single precision is plenty for a plot, and makes bands of many sets much quicker.
_AGES = np.linspace(0, 100, 26, dtype=np.float32)
_PERCENTILES = np.linspace(0, 1, 11, dtype=np.float32)
_STAGES = np.arange(1.0, len(factors.STAGES) + 1)

_AGE_AXIS = axis_title("Age (years)")
_PERCENTILE_AXIS = axis_title("Adenoma's risk percentile (%)")
_STAGE_AXIS = axis_title("Stage") | {"tickvals": _STAGES, "ticktext": factors.STAGES}
_LOG = {"type": "log", "dtick": 1}
_FACTOR = axis_title("Factor (×)")
_CHANCE = axis_title("Chance per quarter")


@dataclass(frozen=True)
class _Panel:
    title: str
    x: Floats
    x_axis: Spec
    y_axis: Spec
    curves: Callable[[Floats], Floats]


def _effective(stages: Sequence[int], ages: Floats) -> Callable[[Floats], Floats]:
    return lambda sets: np.hstack(
        [factors.effective_progression(sets, stage, ages, percentile=0.5) for stage in stages]
    )


_FACTOR_PANELS = (
    _Panel(
        "Adenoma onset by age",
        _AGES,
        _AGE_AXIS,
        axis_title("New adenomas per quarter"),
        lambda sets: factors.onset(sets, _AGES),
    ),
    _Panel(
        "Early risk by percentile",
        100 * _PERCENTILES,
        _PERCENTILE_AXIS,
        _FACTOR | _LOG,
        lambda sets: factors.adenoma_risk(sets, _PERCENTILES)[:, 0],
    ),
    _Panel(
        "Early risk by age",
        _AGES,
        _AGE_AXIS,
        _FACTOR,
        lambda sets: factors.age_risk(sets, _AGES)[:, 0],
    ),
    _Panel(
        "Baseline progression by stage",
        _STAGES,
        _STAGE_AXIS,
        axis_title("Rate per quarter"),
        factors.base_progression,
    ),
    _Panel(
        "Advanced risk by percentile",
        100 * _PERCENTILES,
        _PERCENTILE_AXIS,
        _FACTOR | _LOG,
        lambda sets: factors.adenoma_risk(sets, _PERCENTILES)[:, 1],
    ),
    _Panel(
        "Advanced risk by age",
        _AGES,
        _AGE_AXIS,
        _FACTOR,
        lambda sets: factors.age_risk(sets, _AGES)[:, 1],
    ),
)
_EFFECTIVE_PANELS = (
    _Panel(
        "Every stage, at age 65",
        _STAGES,
        _STAGE_AXIS,
        _CHANCE | _LOG,
        _effective(range(6), np.array([65], np.float32)),
    ),
    _Panel("Stage IV to V: becoming advanced", _AGES, _AGE_AXIS, _CHANCE, _effective([3], _AGES)),
    _Panel("Stage VI to cancer", _AGES, _AGE_AXIS, _CHANCE, _effective([5], _AGES)),
)


def risk_factor_bands(groups: Sequence[Group]) -> Spec:
    """Onset, baseline progression, and the risk factors by percentile and by age."""
    return _bands(_FACTOR_PANELS, groups)


def effective_progression_bands(groups: Sequence[Group]) -> Spec:
    """The product of the factors, for a man's colon adenoma of median risk."""
    return _bands(_EFFECTIVE_PANELS, groups)


def _bands(panels: tuple[_Panel, ...], groups: Sequence[Group]) -> Spec:
    names = [parameter.name for parameter in PARAMETERS]
    sets = [group.sets[names].to_numpy(np.float32) for group in groups]
    grid = Grid(len(panels), 3, row_pixels=265)
    for panel in panels:
        grid.panel(f"<b>{panel.title}</b>", panel.x_axis, panel.y_axis | {"exponentformat": "none"})
        for group, values in zip(groups, sets, strict=True):
            add_band(grid, group, panel.x, panel.curves(values))
        add_default_and_key(grid, panel.x, panel.curves(DEFAULTS[None])[0])
    return grid.figure(left_margin=68)
