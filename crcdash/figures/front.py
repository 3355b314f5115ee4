"""The Pareto front, in three dimensions and in projection (Figure 5 of Sai et al., 2019)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, cycle

import numpy as np
import pandas as pd

from crcdash.analysis.fronts import evenly_thinned, frontier
from crcdash.arrays import Floats
from crcdash.figures.grid import Grid
from crcdash.figures.groups import Group, groups_of
from crcdash.figures.space import marker, objective_title, points, scale, space_figure
from crcdash.figures.style import INK, Spec, axis_title, plain
from crcdash.runs.run import VALUES, Output, Values, objective_column
from crcdash.runs.selected import Selected
from crcdash.study.criteria import Criterion

MOST_DRAWN = 200
"""Of each group."""
_MARK_SYMBOLS = ("star", "triangle-up", "triangle-down", "square", "x", "cross", "hexagon")


def kinds_of(choice: str) -> tuple[Values, ...]:
    """The values that "predicted", "simulated" or "both" stands for."""
    return tuple(kind for kind in VALUES if choice in (kind, "both"))


@dataclass(frozen=True)
class FrontView:
    """Sets placed by the misfit of their predicted values, their simulated values or both.

    The first item of each point's `customdata` is its id.
    """

    selected: Selected
    measure: Criterion
    kinds: tuple[Values, ...] = VALUES
    log: bool = True
    focus: int | None = None
    marks: Mapping[str, int] = field(default_factory=dict)
    """Sets to mark in the projections, by label."""

    @property
    def outputs(self) -> tuple[Output, ...]:
        return self.selected.run.outputs[:3]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The targets across and up each projection."""
        return list(combinations(range(len(self.outputs)), 2)) or [(0, 0)]

    def planes(self, panel: int) -> tuple[tuple[str, str], ...]:
        """The columns that a projection plots against each other."""
        across, up = self.pairs[panel]
        return tuple((self._columns(kind)[across], self._columns(kind)[up]) for kind in self.kinds)

    @property
    def is_thinned(self) -> bool:
        return any(len(group.sets) > MOST_DRAWN for group in self._groups)

    def in_space(self) -> Spec:
        traces = [points(objectives) | look for objectives, look in self._layers(size=3.5)]
        return space_figure(traces, self.measure, self.outputs, self._extent, self.log)

    def projections(self) -> Spec:
        grid = Grid(len(self.pairs), len(self.pairs), row_pixels=340)
        layers = [*self._layers(size=5), *self._marks()]
        front = self.selected.sets[self.selected.sets["source"] == "front"]
        for panel, pair in enumerate(self.pairs):
            axes = (
                axis_title(objective_title(self.measure, self.outputs[i]))
                | scale(self._extent[:, i], self.log)
                for i in pair
            )
            grid.panel("", *axes)
            for objectives, look in layers:
                grid.add(points(objectives[:, pair]) | look)
            for kind in self.kinds:
                grid.add(_frontier(kind, self._objectives(front, kind)[:, pair]))
            grid.outline(self.selected.selection.region, self.planes(panel))
        return grid.figure(dragmode="select")

    def _columns(self, kind: Values) -> list[str]:
        return [objective_column(self.measure, kind, output) for output in self.outputs]

    def _objectives(self, sets: pd.DataFrame, kind: Values) -> Floats:
        return sets[self._columns(kind)].to_numpy()

    def _of_every_kind(self, sets: pd.DataFrame) -> Floats:
        return np.vstack([self._objectives(sets, kind) for kind in self.kinds])

    @cached_property
    def _extent(self) -> Floats:
        return self._of_every_kind(self.selected.whole)

    @cached_property
    def _groups(self) -> list[Group]:
        return groups_of(self.selected)

    @cached_property
    def _drawn(self) -> list[Group]:
        return [replace(g, sets=evenly_thinned(g.sets, MOST_DRAWN)) for g in self._groups]

    def _layers(self, size: float) -> Iterator[tuple[Floats, Spec]]:
        for group in self._drawn:
            if group.is_backdrop:
                others = group.sets.drop(self.selected.sets.index, errors="ignore")
                look = {"size": size * 0.7, "color": group.colour}
                yield (
                    self._of_every_kind(others),
                    {"name": "Not selected", "marker": look, "hoverinfo": "skip"},
                )
                continue
            # A fit was found on the simulator, so its prediction is of no interest beside that.
            is_fits = group.sets["source"].iloc[0] == "fit"
            for kind in self.kinds[-1:] if is_fits else self.kinds:
                look = {
                    "name": f"{group.label}, {kind}",
                    "marker": marker(group.colour, kind, size),
                }
                yield self._objectives(group.sets, kind), look | self._hover(group.sets)
        if self.focus is not None:
            symbols = [marker(INK, kind, size)["symbol"] for kind in self.kinds]
            yield (
                self._of_every_kind(self.selected.run.explorable.loc[[self.focus]]),
                {
                    "name": f"Set {self.focus}",
                    "mode": "markers+lines",
                    "marker": {"symbol": symbols, "size": 2 * size, "color": INK},
                    "line": {"color": INK, "width": 1},
                    "hoverinfo": "skip",
                },
            )

    def _marks(self) -> Iterator[tuple[Floats, Spec]]:
        for (label, id), symbol in zip(self.marks.items(), cycle(_MARK_SYMBOLS)):
            chosen = self.selected.run.explorable.loc[[id]]
            look = {"symbol": f"{symbol}-open", "size": 15, "color": INK, "line": {"width": 2}}
            yield (
                self._objectives(chosen, "simulated"),
                {"name": plain(label), "marker": look} | self._hover(chosen),
            )

    def _hover(self, sets: pd.DataFrame) -> Spec:
        count = len(self.outputs)
        values = [self.selected.run.values(sets, kind)[:, :count] for kind in VALUES]
        lines = [
            f"{plain(o.label)}: predicted %{{customdata[{1 + i}]:.4~g}}, "
            f"simulated <b>%{{customdata[{1 + count + i}]:.4~g}}</b>, target "
            f"{o.target:g}{plain(o.unit)}"
            for i, o in enumerate(self.outputs)
        ]
        return {
            "customdata": np.column_stack([sets.index, *values]).round(6),
            "hovertemplate": "<br>".join(["<b>Set %{customdata[0]}</b>", *lines])
            + "<extra></extra>",
        }


def _frontier(kind: Values, plane: Floats) -> Spec:
    dash = "dot" if kind == "predicted" else "solid"
    return points(evenly_thinned(plane[frontier(*plane.T)], MOST_DRAWN)) | {
        "name": f"Frontier, {kind}",
        "mode": "lines",
        "line": {"color": INK, "width": 1.5, "shape": "hv", "dash": dash},
        "hoverinfo": "skip",
    }
