"""What `calibrate` and `load_run` return."""

from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from crcdash.errors import InputError
from crcdash.figures.comparison import criteria_distances
from crcdash.figures.convergence import convergence
from crcdash.figures.fits import fit_spread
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

    def plot_fits(self) -> LocalFigure:
        """Each target against the simulated values of the fits, or else of the compromises."""
        return LocalFigure(fit_spread(self))

    def plot_histograms(self, sets: str | None = None) -> LocalFigure:
        """Of the "fits" or the "front": by default the fits, if there are any."""
        return LocalFigure(parameter_histograms(self, self._groups(sets)))

    def plot_risk_factors(self, sets: str | None = None) -> LocalFigure:
        return LocalFigure(risk_factor_bands(self._groups(sets)))

    def plot_effective_progression(self, sets: str | None = None) -> LocalFigure:
        return LocalFigure(effective_progression_bands(self._groups(sets)))

    def plot_convergence(self) -> LocalFigure:
        return LocalFigure(convergence(self))

    def plot_comparison(self) -> LocalFigure:
        """The distance between the criteria's parameters, beside that between replications."""
        if self.comparison.empty:
            raise InputError({"criterion": "a comparison needs a run with both criteria"})
        return LocalFigure(criteria_distances(self))

    def plot_surrogate_check(self) -> LocalFigure:
        return LocalFigure(surrogate_check(self))

    def _groups(self, sets: str | None) -> dict[str, pd.DataFrame]:
        if sets not in (None, "fits", "front"):
            raise InputError({"sets": "must be 'fits' or 'front'"})
        return self.groups(sets)

    def _front_view(self, criterion: Criterion | None, values: str) -> FrontView:
        criteria = self.study.criteria
        if criterion not in (None, *criteria):
            raise InputError({"criterion": f"this run has only {' and '.join(criteria)}"})
        if values not in (*VALUES, "both"):
            raise InputError({"values": "must be 'predicted', 'simulated' or 'both'"})
        return FrontView(self, criterion or criteria[0], kinds_of(values))
