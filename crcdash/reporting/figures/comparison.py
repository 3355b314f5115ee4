"""How far apart the two criteria's parameters are, beside how far apart replications are."""

from crcdash.calibration.run import Run
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.style import INK, MUTED, Spec, axis_title, plain, scatter

_SERIES = {
    "between": ("Between criteria", {"color": INK, "symbol": "square", "size": 8}),
    "within": (
        "Between replications of one criterion",
        {"color": MUTED, "symbol": "circle-open", "size": 13},
    ),
}


def criteria_distances(run: Run) -> Spec:
    symbols = {parameter.name: plain(parameter.symbol) for parameter in run.parameters}
    names = [symbols.get(name, "All") for name in run.comparison["parameter"]]
    grid = Grid(1, 1, row_pixels=270)
    y_axis = axis_title("Mean Kolmogorov–Smirnov distance") | {"range": [0, 1.04]}
    grid.panel("", axis_title("Parameter") | {"type": "category"}, y_axis)
    for column, (name, marker) in _SERIES.items():
        distances = run.comparison[column].to_numpy()
        hover = f"%{{x}}, {name.lower()}: %{{y:.2f}}<extra></extra>"
        grid.add(
            scatter("markers", names, distances, name=name, marker=marker, hovertemplate=hover)
        )
    return grid.figure()
