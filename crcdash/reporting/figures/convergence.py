"""Each replication's front, generation by generation."""

from crcdash.analysis.fronts import evenly_thinned
from crcdash.calibration.run import Run
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.style import GROUP_COLOURS, GROUP_LABELS, Spec, axis_title

_MAX_POINTS = 6_000
_PANELS = {
    "hypervolume": ("Hypervolume", axis_title("Share of the box of log misses")),
    "spread": (
        "Spread",
        axis_title("Spread (no unit)") | {"type": "log", "dtick": 1, "exponentformat": "none"},
    ),
    "front_size": ("Size of the front", axis_title("Points") | {"rangemode": "tozero"}),
}


def convergence(run: Run) -> Spec:
    grid = Grid(len(_PANELS), len(_PANELS), row_pixels=320)
    searches = run.convergence.groupby(["criterion", "replication"], sort=False)
    for column, (title, y_axis) in _PANELS.items():
        grid.panel(f"<b>{title}</b>", axis_title("Generation"), y_axis)
        for (criterion, number), generations in searches:
            drawn = evenly_thinned(generations, _MAX_POINTS // len(searches))
            name = GROUP_LABELS[criterion]
            grid.add(
                {
                    "type": "scatter",
                    "mode": "markers" if column == "spread" else "lines",
                    "marker": {"color": GROUP_COLOURS[criterion], "size": 3},
                    "name": name,
                    "x": drawn["generation"].to_numpy(),
                    "y": drawn[column].to_numpy().round(6),
                    "line": {"color": GROUP_COLOURS[criterion], "width": 1.2},
                    "opacity": 0.8,
                    "hovertemplate": f"{name} {number}: %{{y:.4~g}} at %{{x}}<extra></extra>",
                }
            )
    return grid.figure()
