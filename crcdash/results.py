"""What `calibrate` and `load_run` return."""

from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

from crcdash.errors import InputError
from crcdash.figures.front import FrontView, kinds_of
from crcdash.figures.histograms import parameter_histograms
from crcdash.figures.local_figure import LocalFigure
from crcdash.figures.risk_bands import effective_progression_bands, risk_factor_bands
from crcdash.figures.surrogate_check import surrogate_check
from crcdash.runs.export import export_run, summarise
from crcdash.runs.run import VALUES, Run
from crcdash.study.criteria import Criterion


class Calibration(Run):
    """A finished run: tables as DataFrames, and the dashboard's figures."""

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(**{field.name: getattr(run, field.name) for field in fields(Run)})

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return summarise(self)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files that `crcdash calibrate --out` writes."""
        export_run(self, Path(folder))

    def plot_front(self, criterion: Criterion | None = None, values: str = "both") -> LocalFigure:
        """The 3-D front, placed by its "predicted" values, its "simulated" values or "both"."""
        return LocalFigure(self._front_view(criterion, values).in_space())

    def plot_projections(
        self, criterion: Criterion | None = None, values: str = "both"
    ) -> LocalFigure:
        """The front's 2-D projections, with their frontier lines."""
        return LocalFigure(self._front_view(criterion, values).projections())

    def plot_histograms(self) -> LocalFigure:
        return LocalFigure(parameter_histograms(self, self.fronts))

    def plot_risk_factors(self) -> LocalFigure:
        return LocalFigure(risk_factor_bands(self.fronts))

    def plot_effective_progression(self) -> LocalFigure:
        return LocalFigure(effective_progression_bands(self.fronts))

    def plot_surrogate_check(self) -> LocalFigure:
        return LocalFigure(surrogate_check(self))

    def _front_view(self, criterion: Criterion | None, values: str) -> FrontView:
        criteria = self.study.criteria
        if criterion not in (None, *criteria):
            raise InputError({"criterion": f"this run has only {' and '.join(criteria)}"})
        if values not in (*VALUES, "both"):
            raise InputError({"values": "must be 'predicted', 'simulated' or 'both'"})
        return FrontView(self, criterion or criteria[0], kinds_of(values))
