"""Several runs in one figure."""

from collections.abc import Mapping

import numpy as np

from crcdash.analysis.fronts import evenly_thinned
from crcdash.calibration.run import Run, objective_column
from crcdash.reporting.figures.front import MAX_DRAWN
from crcdash.reporting.figures.groups import Group
from crcdash.reporting.figures.space import marker, objective_axes, points, space_figure
from crcdash.reporting.figures.style import RUN_COLOURS, Spec, plain
from crcdash.reporting.selected import Pool, Selected
from crcdash.study.objectives import Objective


def shared_objectives(runs: Mapping[str, Run]) -> list[Objective]:
    """Those that every run has, over the same targets."""

    def contents(run: Run) -> dict[tuple[str, ...], Objective]:
        return {(o.key, *(run.outputs[i].key for i in o.members)): o for o in run.objectives}

    first, *others = map(contents, runs.values())
    return [objective for key, objective in first.items() if all(key in other for other in others)]


def _pool(run: Run) -> Pool:
    return "fits" if len(run.fits) else "front"


def run_groups(runs: Mapping[str, Run]) -> list[Group]:
    """By title, each run's verified fits or, if it has none, its front."""
    return [
        Group(plain(f"{title} ({_pool(run)})"), colour, Selected(run, _pool(run)).sets)
        for (title, run), colour in zip(runs.items(), RUN_COLOURS, strict=False)
    ]


def fronts_overlaid(runs: Mapping[str, Run]) -> Spec:
    """Each front's simulated squared errors, against that run's own targets."""
    objectives = shared_objectives(runs)[:3]
    columns = [objective_column("sse", "simulated", objective) for objective in objectives]
    fronts = [
        evenly_thinned(Selected(run, "front").sets[columns].dropna(), MAX_DRAWN).to_numpy()
        for run in runs.values()
    ]
    traces = [
        points(front)
        | {"name": plain(title), "marker": marker(colour, "simulated", 3.5), "hoverinfo": "name"}
        for title, front, colour in zip(runs, fronts, RUN_COLOURS, strict=False)
    ]
    return space_figure(traces, objective_axes("sse", objectives, np.vstack(fronts), True, "<br>"))
