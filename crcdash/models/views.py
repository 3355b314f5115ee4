"""How a model describes figures of its own. `reporting` draws them, for any groups of sets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from crcdash.arrays import Floats


@dataclass(frozen=True)
class Axis:
    title: str
    log: bool = False
    ticks: Mapping[float, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Panel:
    """A band of curves for each group of sets or, with no `x`, a box.

    Attributes:
        values: From what the figure's `evaluate` gave for some sets: (sets, x), or (sets,).
        targets: Bars to draw, each as its first x, its last x and its height.
    """

    title: str
    values: Callable[[Any], Floats]
    y_axis: Axis
    x: Floats | None = None
    x_axis: Axis = Axis("")
    subtitle: str = ""
    targets: Sequence[tuple[float, float, float]] = ()


@dataclass(frozen=True)
class Figure:
    """Panels in rows of three.

    Attributes:
        name: For `Calibration.plot_figure`. It differs from the names of crcdash's own figures.
        about: A caption.
        panels: From the study.
        evaluate: From a table of sets and the study, whatever the panels' `values` take.
        max_sets: Groups are thinned to this many sets in all, where evaluating is dear.
    """

    name: str
    title: str
    about: str
    panels: Callable[[Any], Sequence[Panel]]
    evaluate: Callable[[pd.DataFrame, Any], Any] = lambda sets, _study: sets
    max_sets: int | None = None


@dataclass(frozen=True)
class View:
    """A tab of a run's page, and a section of its report.

    Attributes:
        name: For the page's address.
        compares_runs: Whether its figures depend on the sets alone, and so can show several runs.
    """

    name: str
    title: str
    figures: tuple[Figure, ...]
    compares_runs: bool = False
