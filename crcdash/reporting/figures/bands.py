"""A median curve in its 50% and 95% bands."""

import numpy as np

from crcdash.analysis.bands import band_of
from crcdash.arrays import Floats
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.groups import Group
from crcdash.reporting.figures.style import MUTED, Spec, scatter, translucent

_OPACITY_95, _OPACITY_50 = 0.13, 0.26


def curve(name: str, x: Floats, y: Floats, line: Spec) -> Spec:
    hover = f"{name}: %{{y:.3g}}<extra></extra>"
    return scatter("lines", x, y, name=name, line=line, hovertemplate=hover)


def shade(x: object, y: object, colour: str, opacity: float, **attributes: object) -> Spec:
    """A filled polygon with these corners."""
    fill = {"fill": "toself", "fillcolor": translucent(colour, opacity), "hoverinfo": "skip"}
    return scatter("none", x, y, **attributes) | fill


def add_band(grid: Grid, group: Group, x: Floats, curves: Floats) -> None:
    """Draw a group's curves (sets, points). The backdrop gets its 95% band alone."""
    band = band_of(curves)
    name = group.label if group.is_backdrop else f"{group.label}, median"

    def area(low: Floats, high: Floats, opacity: float) -> Spec:
        outline = np.append(x, x[::-1]), np.append(low, high[::-1])
        return shade(*outline, group.colour, opacity, legendgroup=name)

    if group.is_backdrop:
        grid.add(area(band.low_95, band.high_95, 0.35) | {"name": name})
        return
    grid.add(area(band.low_95, band.high_95, _OPACITY_95))
    grid.add(area(band.low_50, band.high_50, _OPACITY_50))
    grid.add(curve(name, x, band.median, {"color": group.colour, "width": 2.2}))


def add_key_to_bands(grid: Grid) -> None:
    for name, opacity in (("50% of sets", _OPACITY_50 + _OPACITY_95), ("95% of sets", _OPACITY_95)):
        grid.add_key(name, {"color": translucent(MUTED, opacity), "width": 10})
