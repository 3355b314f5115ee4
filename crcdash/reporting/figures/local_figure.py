"""Plotly figures for scripts and notebooks."""

from typing import Any

from plotly.graph_objects import Figure

from crcdash.reporting.figures.style import GRAPH_CONFIG


class LocalFigure(Figure):
    """A figure that is shown and saved without the button that uploads it to Plotly's cloud."""

    def show(self, *args: Any, **options: Any) -> Any:
        return super().show(*args, **_without_upload(options))

    def to_html(self, *args: Any, **options: Any) -> Any:
        return super().to_html(*args, **_without_upload(options))

    def write_html(self, *args: Any, **options: Any) -> Any:
        return super().write_html(*args, **_without_upload(options))

    def _ipython_display_(self) -> None:
        self.show()


def _without_upload(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"config": GRAPH_CONFIG | (options.get("config") or {})}
