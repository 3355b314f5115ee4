"""Several runs in one figure."""

from collections.abc import Mapping

import numpy as np

from crcdash.analysis.fronts import evenly_thinned
from crcdash.figures.front import MOST_DRAWN
from crcdash.figures.groups import Group
from crcdash.figures.space import marker, points, space_figure
from crcdash.figures.style import RUN_COLOURS, Spec, plain
from crcdash.runs.run import Output, Run, objective_column
from crcdash.runs.selected import Selected, summary_pool


def shared_outputs(runs: Mapping[str, Run]) -> list[Output]:
    first, *others = runs.values()
    return [o for o in first.outputs if all(f"simulated_{o.key}" in run.sets for run in others)]


def run_groups(runs: Mapping[str, Run]) -> list[Group]:
    """By title, each run's verified fits or, if it has none, its front."""
    return [
        Group(
            plain(f"{title} ({summary_pool(run)})"), colour, Selected(run, summary_pool(run)).sets
        )
        for (title, run), colour in zip(runs.items(), RUN_COLOURS, strict=False)
    ]


def fronts_overlaid(runs: Mapping[str, Run]) -> Spec:
    """Each front's simulated squared errors, against that run's own targets."""
    outputs = shared_outputs(runs)[:3]
    columns = [objective_column("sse", "simulated", output) for output in outputs]
    fronts = [
        evenly_thinned(Selected(run, "front").sets[columns], MOST_DRAWN).to_numpy()
        for run in runs.values()
    ]
    traces = [
        points(front)
        | {"name": plain(title), "marker": marker(colour, "simulated", 3.5), "hoverinfo": "name"}
        for title, front, colour in zip(runs, fronts, RUN_COLOURS, strict=False)
    ]
    return space_figure(traces, "sse", outputs, np.vstack(fronts), log=True)
