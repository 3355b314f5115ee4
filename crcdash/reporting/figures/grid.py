"""Panels in rows and columns, as one figure."""

import math

from crcdash.analysis.selection import Region
from crcdash.reporting.figures.style import INK, PAPER, Spec, figure, scatter

_LEGEND_PIXELS = 34
_TITLE_PIXELS = 30
_AXIS_PIXELS = 48


class Grid:
    """Add panels in reading order, then take the figure."""

    def __init__(self, panels: int, columns: int, row_pixels: int, gap: float = 0.075) -> None:
        self._columns, self._gap = columns, gap
        self._rows = math.ceil(panels / columns)
        self._row_pixels = row_pixels
        self._traces: list[Spec] = []
        self._layout: Spec = {"annotations": [], "shapes": []}
        self._panels = 0
        self._in_legend: set[str] = set()

    def panel(self, title: str, x_axis: Spec, y_axis: Spec) -> None:
        """Start the next panel. `add`, `line_at` and `note` then draw in it."""
        row, column = divmod(self._panels, self._columns)
        self._panels += 1
        width = (1 + self._gap) / self._columns
        left = column * width
        height = self._rows * self._row_pixels
        top = 1 - (row * self._row_pixels + _TITLE_PIXELS) / height
        bottom = 1 - ((row + 1) * self._row_pixels - _AXIS_PIXELS) / height
        across = [left, min(left + width - self._gap, 1)]
        self._layout[f"xaxis{self._suffix}"] = x_axis | {"domain": across, "anchor": self._y}
        self._layout[f"yaxis{self._suffix}"] = y_axis | {"domain": [bottom, top], "anchor": self._x}
        self._annotate(title, x=0, y=1, xanchor="left", yanchor="bottom", yshift=3)

    @property
    def _suffix(self) -> str:
        return str(self._panels) if self._panels > 1 else ""

    @property
    def _x(self) -> str:
        return f"x{self._suffix}"

    @property
    def _y(self) -> str:
        return f"y{self._suffix}"

    @property
    def _in_panel(self) -> Spec:
        """Coordinates that run from 0 to 1 over the current panel."""
        return {"xref": f"{self._x} domain", "yref": f"{self._y} domain"}

    def add(self, trace: Spec) -> None:
        """Traces of one name share a legend entry. One with no name has none."""
        name = trace.get("name", "")
        legend = {"legendgroup": name, "showlegend": bool(name) and name not in self._in_legend}
        self._in_legend.add(name)
        self._traces.append(legend | trace | {"xaxis": self._x, "yaxis": self._y})

    def add_key(self, name: str, line: Spec) -> None:
        """A legend entry for lines that are not traces."""
        if name not in self._in_legend:
            self.add(scatter("lines", [None], [None], name=name, line=line, legendrank=2000))

    def outline(self, region: Region | None, planes: tuple[tuple[str, str], ...]) -> None:
        """The selection's box or lasso, if it was drawn on these columns."""
        if region and set(region.planes) & set(planes):
            x, y = [*region.xs, region.xs[0]], [*region.ys, region.ys[0]]
            line = {"color": INK, "width": 1, "dash": "dash"}
            self.add(scatter("lines", x, y, line=line, hoverinfo="skip"))

    def line_at(self, axis: str, value: float, line: Spec) -> None:
        """A line across the panel, at a value of its "x" or "y" axis."""
        ends = {"x0": 0, "x1": 1, "y0": 0, "y1": 1}
        at = {f"{axis}ref": f"{axis}{self._suffix}", f"{axis}0": value, f"{axis}1": value}
        self._layout["shapes"].append({"type": "line", "line": line} | self._in_panel | ends | at)

    def note(self, text: str, **place: object) -> None:
        self._annotate(text, **{"x": 0.5, "y": 0.5, "bgcolor": PAPER} | place)

    def _annotate(self, text: str, **place: object) -> None:
        look = {"showarrow": False, "align": "left", "font": {"size": 12, "color": INK}}
        self._layout["annotations"].append({"text": text} | self._in_panel | look | place)

    def figure(self, left_margin: int = 60, **layout: object) -> Spec:
        margin = {"l": left_margin, "r": 16, "t": _LEGEND_PIXELS, "b": 0, "autoexpand": False}
        size = {"height": self._rows * self._row_pixels + _LEGEND_PIXELS, "margin": margin}
        return figure(self._traces, self._layout | size | layout)
