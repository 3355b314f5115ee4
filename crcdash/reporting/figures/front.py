"""The Pareto front, in three dimensions and in projection (Figure 5 of Sai et al., 2019)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, cycle

import numpy as np
import pandas as pd

from crcdash.analysis.fronts import evenly_thinned, frontier
from crcdash.arrays import Floats
from crcdash.calibration.run import VALUES, Run, Values, objective_column
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.groups import Group, groups_of
from crcdash.reporting.figures.histograms import parameter_axis
from crcdash.reporting.figures.space import marker, objective_axes, points, space_figure
from crcdash.reporting.figures.style import INK, Spec, plain
from crcdash.reporting.selected import Selected
from crcdash.study.criteria import Criterion
from crcdash.study.objectives import Objective
from crcdash.study.parameters import Parameter

_MAX_TARGETS_ON_HOVER = 4  # a judgement: a longer label hides the points
MAX_DRAWN = 200
"""Of each group. A judgement of detail against the time that a click or a redraw takes."""
_MARK_SYMBOLS = ("star", "triangle-up", "triangle-down", "square", "x", "cross", "hexagon")


def kinds_of(choice: str) -> tuple[Values, ...]:
    """The values that "predicted", "simulated" or "both" stands for."""
    return tuple(kind for kind in VALUES if choice in (kind, "both"))


def axis_choices(run: Run) -> dict[str, str]:
    """What `FrontView.chosen` picks from: labels by name."""
    if len(run.objectives) == 1:
        return {parameter.name: parameter.title for parameter in run.free_parameters}
    return {objective.key: objective.label for objective in run.objectives}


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
    chosen: tuple[int, ...] = (0, 1, 2)
    """The objectives on the axes or, where there is only one, the free parameters beside it."""

    @property
    def objectives(self) -> list[Objective]:
        every = self.selected.run.objectives
        return [every[i] for i in self.chosen] if len(every) > 3 else list(every)

    @property
    def parameters(self) -> list[Parameter]:
        """One objective makes no front, so it is drawn against parameters instead."""
        free = self.selected.run.free_parameters
        if len(self.objectives) > 1:
            return []
        return [free[i] for i in self.chosen] if len(free) > 3 else free

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The axes across and up each projection. The parameters come before the objectives."""
        if count := len(self.parameters):
            return [(i, count) for i in range(count)]
        return list(combinations(range(len(self.objectives)), 2))

    def planes(self, panel: int) -> tuple[tuple[str, str], ...]:
        """The columns that a projection plots against each other."""
        across, up = self.pairs[panel]
        return tuple((self._columns(kind)[across], self._columns(kind)[up]) for kind in self.kinds)

    @property
    def is_log_log(self) -> bool:
        return self.log and all(parameter.log for parameter in self.parameters)

    @property
    def is_thinned(self) -> bool:
        return any(len(group.sets) > MAX_DRAWN for group in self._groups)

    def in_space(self) -> Spec:
        """In three dimensions or, with fewer objectives, the first projection on its own."""
        axes = list(self.pairs[0]) if len(self.objectives) < 3 else [0, 1, 2]
        layers = self._layers(size=3.5 if len(axes) == 3 else 7)
        traces = [points(placed[:, axes]) | look for placed, look in layers]
        every = self._axes("<br>" if len(axes) == 3 else ", ")
        return space_figure(traces, [every[i] for i in axes])

    def projections(self) -> Spec:
        grid = Grid(len(self.pairs), len(self.pairs), row_pixels=340)
        layers = [*self._layers(size=5), *self._marks()]
        front = self.selected.sets[self.selected.sets["source"] == "front"]
        axes = self._axes(", ")
        for panel, pair in enumerate(self.pairs):
            grid.panel("", *(axes[i] for i in pair))
            for objectives, look in layers:
                grid.add(points(objectives[:, pair]) | look)
            for kind in () if self.parameters else self.kinds:
                grid.add(_frontier(kind, self._objectives(front, kind)[:, pair]))
            grid.outline(self.selected.selection.region, self.planes(panel))
        return grid.figure(dragmode="select")

    def _axes(self, joint: str) -> list[Spec]:
        extent = self._extent[:, len(self.parameters) :]
        return [
            *(parameter_axis(p, *self.selected.run.ends(p)) for p in self.parameters),
            *objective_axes(self.measure, self.objectives, extent, self.log, joint),
        ]

    def _columns(self, kind: Values) -> list[str]:
        misfits = [objective_column(self.measure, kind, each) for each in self.objectives]
        return [parameter.name for parameter in self.parameters] + misfits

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
        return [replace(g, sets=evenly_thinned(g.sets, MAX_DRAWN)) for g in self._groups]

    def _layers(self, size: float) -> Iterator[tuple[Floats, Spec]]:
        for group in self._drawn:
            if group.is_backdrop:
                others = group.sets.drop(self.selected.sets.index, errors="ignore")
                dot = {"size": size * 0.7, "color": group.colour}
                look: Spec = {"name": "Not selected", "marker": dot, "hoverinfo": "skip"}
                yield self._of_every_kind(others), look
                continue
            # A fit was found on the simulator, so its prediction is of no interest beside that.
            is_fits = group.sets["source"].iloc[0] != "front"
            for kind in self.kinds[-1:] if is_fits else self.kinds:
                dot = marker(group.colour, kind, size)
                look = {"name": f"{group.label}, {kind}", "marker": dot}
                if not np.isnan(placed := self._objectives(group.sets, kind))[:, -1].all():
                    yield placed, look | self._hover(group.sets)
        if self.focus is not None:
            symbols = [marker(INK, kind, size)["symbol"] for kind in self.kinds]
            look = {
                "name": f"Set {self.focus}",
                "mode": "markers+lines",
                "marker": {"symbol": symbols, "size": 2 * size, "color": INK},
                "line": {"color": INK, "width": 1},
                "hoverinfo": "skip",
            }
            yield self._of_every_kind(self.selected.run.explorable.loc[[self.focus]]), look

    def _marks(self) -> Iterator[tuple[Floats, Spec]]:
        for (label, id), symbol in zip(self.marks.items(), cycle(_MARK_SYMBOLS)):
            chosen = self.selected.run.explorable.loc[[id]]
            mark = {"symbol": f"{symbol}-open", "size": 15, "color": INK, "line": {"width": 2}}
            look = {"name": plain(label), "marker": mark} | self._hover(chosen)
            yield self._objectives(chosen, "simulated"), look

    def _hover(self, sets: pd.DataFrame) -> Spec:
        run = self.selected.run
        shown = list(dict.fromkeys(i for objective in self.objectives for i in objective.members))
        shown = shown if len(shown) <= _MAX_TARGETS_ON_HOVER else []
        count, values = len(shown), [run.values(sets, kind)[:, shown] for kind in VALUES]
        lines = [
            f"{plain(o.label)}: predicted %{{customdata[{1 + i}]:.4~g}}, "
            f"simulated <b>%{{customdata[{1 + count + i}]:.4~g}}</b>, target "
            f"{o.target:g}{plain(o.unit)}"
            for i, o in enumerate(run.outputs[i] for i in shown)
        ]
        return {
            "customdata": np.column_stack([sets.index, *values]).astype(np.float32),
            "hovertemplate": "<br>".join(["<b>Set %{customdata[0]}</b>", *lines])
            + "<extra></extra>",
        }


def _frontier(kind: Values, plane: Floats) -> Spec:
    dash = "dot" if kind == "predicted" else "solid"
    return points(evenly_thinned(plane[frontier(*plane.T)], MAX_DRAWN)) | {
        "name": f"Frontier, {kind}",
        "mode": "lines",
        "line": {"color": INK, "width": 1.5, "shape": "hv", "dash": dash},
        "hoverinfo": "skip",
    }
