"""Each replication's front, generation by generation."""

from crcdash.analysis.fronts import evenly_thinned
from crcdash.calibration.run import Run
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.style import GROUP_COLOURS, GROUP_LABELS, Spec, axis_title, scatter

_MAX_POINTS = 6_000  # a panel; a judgement of detail against the time to draw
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
            name, colour = GROUP_LABELS[criterion], GROUP_COLOURS[criterion]
            mode = "markers" if column == "spread" else "lines"
            x, y = drawn["generation"].to_numpy(), drawn[column].to_numpy().round(6)
            look = {"marker": {"color": colour, "size": 3}, "line": {"color": colour, "width": 1.2}}
            hover = f"{name} {number}: %{{y:.4~g}} at %{{x}}<extra></extra>"
            grid.add(scatter(mode, x, y, name=name, opacity=0.8, hovertemplate=hover) | look)
    return grid.figure()
