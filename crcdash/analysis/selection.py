"""A selection of parameter sets, as rules. Rules reach the sets that thinning left undrawn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats


@dataclass(frozen=True)
class Range:
    column: str
    low: float
    high: float


@dataclass(frozen=True)
class Region:
    """A box or lasso, drawn on a plot of one column against another."""

    planes: tuple[tuple[str, str], ...]
    """A set may be drawn twice, as predicted and as simulated; either point selects it."""
    xs: tuple[float, ...]
    ys: tuple[float, ...]
    log: bool

    def holds(self, table: pd.DataFrame) -> Flags:
        def on_screen(values: object) -> Floats:
            floats = np.asarray(values, float)
            return np.log(np.maximum(floats, 1e-300)) if self.log else floats

        corners = on_screen(self.xs), on_screen(self.ys)
        inside = [
            _in_polygon(on_screen(table[x]), on_screen(table[y]), *corners) for x, y in self.planes
        ]
        return np.logical_or.reduce(inside)


def _in_polygon(x: Floats, y: Floats, xs: Floats, ys: Floats) -> Flags:
    """By the even-odd rule: a ray to the right of an inner point crosses an odd number of edges."""
    inside = np.zeros(len(x), bool)
    for x0, y0, x1, y1 in zip(xs, ys, np.roll(xs, 1), np.roll(ys, 1), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside


@dataclass(frozen=True)
class Selection:
    """A set must pass every rule. Several ranges on one column are alternatives."""

    criterion: str = ""
    replication: int = 0
    ranges: tuple[Range, ...] = ()
    region: Region | None = None
    ids: tuple[int, ...] = ()

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        keep = np.ones(len(table), bool)
        if self.criterion:
            keep &= (table["criterion"] == self.criterion).to_numpy()
        if self.replication:
            keep &= table["replication"].to_numpy() == self.replication
        for column in {each.column for each in self.ranges}:
            values = table[column].to_numpy()
            keep &= np.logical_or.reduce(
                [(values >= r.low) & (values <= r.high) for r in self.ranges if r.column == column]
            )
        if self.region:
            keep &= self.region.holds(table)
        if self.ids:
            keep &= table.index.isin(self.ids)
        return table if keep.all() else table[keep]
