"""The colorectal model's risk factors over many sets (Figure 6 of Sai et al., 2019)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crcdash.analysis.bands import Band, band_of
from crcdash.arrays import Floats
from crcdash.figures.grid import Grid
from crcdash.figures.style import (
    DEFAULT_LINE,
    GROUP_COLOURS,
    GROUP_LABELS,
    MUTED,
    Spec,
    axis_title,
    legend_entry,
    translucent,
)
from crcdash.simulators.colon import factors
from crcdash.simulators.colon.parameters import DEFAULTS, PARAMETERS

_AGES = np.linspace(0, 100, 26)
_PERCENTILES = np.linspace(0, 1, 11)
_STAGES = np.arange(1.0, len(factors.STAGES) + 1)
_OPACITY_95, _OPACITY_50 = 0.13, 0.26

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
        _effective(range(6), np.array([65.0])),
    ),
    _Panel("Stage IV to V: becoming advanced", _AGES, _AGE_AXIS, _CHANCE, _effective([3], _AGES)),
    _Panel("Stage VI to cancer", _AGES, _AGE_AXIS, _CHANCE, _effective([5], _AGES)),
)


def risk_factor_bands(groups: Mapping[str, pd.DataFrame]) -> Spec:
    """Onset, baseline progression, and the risk factors by percentile and by age."""
    return _bands(_FACTOR_PANELS, groups)


def effective_progression_bands(groups: Mapping[str, pd.DataFrame]) -> Spec:
    """The product of the factors, for a man's colon adenoma of median risk."""
    return _bands(_EFFECTIVE_PANELS, groups)


def _bands(panels: tuple[_Panel, ...], groups: Mapping[str, pd.DataFrame]) -> Spec:
    names = [parameter.name for parameter in PARAMETERS]
    sets = {group: frame[names].to_numpy() for group, frame in groups.items() if len(frame)}
    grid = Grid(len(panels), 3, row_pixels=265)
    for panel in panels:
        grid.panel(f"<b>{panel.title}</b>", panel.x_axis, panel.y_axis | {"exponentformat": "none"})
        for group, values in sets.items():
            for trace in _band_traces(group, panel.x, band_of(panel.curves(values))):
                grid.add(trace)
        default = panel.curves(DEFAULTS[None])[0]
        grid.add(_curve("Default", panel.x, default) | {"line": DEFAULT_LINE, "zorder": 1})
        for name, opacity in (
            ("50% of sets", _OPACITY_50 + _OPACITY_95),
            ("95% of sets", _OPACITY_95),
        ):
            grid.add(legend_entry(name, line={"color": translucent(MUTED, opacity), "width": 10}))
    return grid.figure(left_margin=68)


def _curve(name: str, x: Floats, y: Floats) -> Spec:
    hover = f"{name}: %{{y:.3g}}<extra></extra>"
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x,
        "y": y,
        "hovertemplate": hover,
    }


def _band_traces(group: str, x: Floats, band: Band) -> list[Spec]:
    colour, name = GROUP_COLOURS[group], f"{GROUP_LABELS[group]}, median"
    areas = [
        {
            "type": "scatter",
            "mode": "none",
            "x": np.concatenate([x, x[::-1]]),
            "y": np.concatenate([low, high[::-1]]),
            "fill": "toself",
            "fillcolor": translucent(colour, opacity),
            "legendgroup": name,
            "hoverinfo": "skip",
        }
        for low, high, opacity in (
            (band.low_95, band.high_95, _OPACITY_95),
            (band.low_50, band.high_50, _OPACITY_50),
        )
    ]
    return [
        *areas,
        _curve(name, x, band.median) | {"line": {"color": colour, "width": 2.2}, "zorder": 1},
    ]
