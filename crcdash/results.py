"""What `calibrate` and `load_run` return."""

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, cast

import pandas as pd

from crcdash.analysis.selection import Selection
from crcdash.errors import InputError
from crcdash.exports import export_run
from crcdash.figures.comparison import criteria_distances
from crcdash.figures.convergence import convergence
from crcdash.figures.disease import cancer_bands, prevalence_bands
from crcdash.figures.failures import failure_map
from crcdash.figures.fits import compromises, fit_spread
from crcdash.figures.front import FrontView, axis_choices, kinds_of
from crcdash.figures.groups import Group, groups_of
from crcdash.figures.histograms import parameter_histograms
from crcdash.figures.local_figure import LocalFigure
from crcdash.figures.pairs import correlation_map, pair_scatter
from crcdash.figures.parallel import parallel_coordinates
from crcdash.figures.risk_bands import effective_progression_bands, risk_factor_bands
from crcdash.figures.surrogate_check import TARGETS_A_PAGE, surrogate_check
from crcdash.runs.cautions import target_checks
from crcdash.runs.run import VALUES, Run
from crcdash.runs.selected import POOLS, Pool, Selected, summary_pool
from crcdash.runs.summary import summarise
from crcdash.study.criteria import Criterion
from crcdash.study.fields import suggestion

Sets: TypeAlias = str | pd.DataFrame | None


class Calibration(Run):
    """A finished run: tables as DataFrames, and the dashboard's figures.

    Where a method takes `sets`, that is "fits", "front", "all", or some rows of `fits` or `front`
    to draw against the rest in grey. Summaries default to the fits, if there are any.
    """

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(**{field.name: getattr(run, field.name) for field in fields(Run)})

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return summarise(self)

    @property
    def target_checks(self) -> pd.DataFrame:
        """Each target's objective and limits, with its noise, rounding and range in the designs."""
        return target_checks(self)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files that `crcdash calibrate --out` writes."""
        export_run(self, Path(folder))

    def plot_front(
        self,
        criterion: Criterion | None = None,
        values: str = "both",
        sets: Sets = "all",
        axes: Sequence[str] = (),
    ) -> LocalFigure:
        """The 3-D front in one criterion's terms, by "predicted", "simulated" or "both" values.

        `axes` names three objectives, where there are more; or, where there is one, parameters.
        """
        return LocalFigure(self._front_view(criterion, values, sets, axes).in_space())

    def plot_projections(
        self,
        criterion: Criterion | None = None,
        values: str = "both",
        sets: Sets = "all",
        axes: Sequence[str] = (),
    ) -> LocalFigure:
        """The front's 2-D projections, with their frontier lines."""
        return LocalFigure(self._front_view(criterion, values, sets, axes).projections())

    def plot_fits(self, sets: Sets = None) -> LocalFigure:
        """Simulated values against each target. With no fits, those of the compromises."""
        if sets is None and len(self.compromises):
            return LocalFigure(compromises(self))
        return LocalFigure(fit_spread(self._selected(sets)))

    def plot_histograms(self, sets: Sets = None) -> LocalFigure:
        return LocalFigure(parameter_histograms(self.parameters, self.bounds, self._groups(sets)))

    def plot_parallel(self, sets: Sets = None) -> LocalFigure:
        return LocalFigure(parallel_coordinates(self._selected(sets), self.study.criteria[0]))

    def plot_correlations(self, sets: Sets = None) -> LocalFigure:
        return LocalFigure(correlation_map(self._selected(sets)))

    def plot_pair(self, across: str, up: str, sets: Sets = None) -> LocalFigure:
        known = {parameter.name: parameter for parameter in self.parameters}
        for name in {across, up} - known.keys():
            raise InputError({name: f"is not a parameter; {suggestion(name, known)}"})
        return LocalFigure(pair_scatter(self._selected(sets), known[across], known[up]))

    def plot_risk_factors(self, sets: Sets = None) -> LocalFigure:
        return LocalFigure(risk_factor_bands(self._bundled_groups(sets)))

    def plot_effective_progression(self, sets: Sets = None) -> LocalFigure:
        return LocalFigure(effective_progression_bands(self._bundled_groups(sets)))

    def plot_prevalence(self, sets: Sets = None) -> LocalFigure:
        return LocalFigure(prevalence_bands(self._bundled_groups(sets), self.study.used_targets))

    def plot_cancer(self, sets: Sets = None) -> LocalFigure:
        """Incidence by age, lifetime risk and adenoma dwell time."""
        return LocalFigure(cancer_bands(self._bundled_groups(sets), self.study.life_table))

    def plot_convergence(self) -> LocalFigure:
        return LocalFigure(convergence(self))

    def plot_comparison(self) -> LocalFigure:
        """The distance between the criteria's parameters, beside that between replications."""
        if self.comparison.empty:
            raise InputError({"criterion": "a comparison needs a run with both criteria"})
        return LocalFigure(criteria_distances(self))

    def plot_surrogate_check(self, target: str | None = None) -> LocalFigure:
        """For three targets: the first ones, or those beside the one named."""
        keys = [output.key for output in self.outputs]
        if target and target not in keys:
            raise InputError({target: f"is not a target; {suggestion(target, keys)}"})
        return LocalFigure(surrogate_check(self, keys.index(target or keys[0]) // TARGETS_A_PAGE))

    def plot_failures(self) -> LocalFigure:
        if self.failures.empty:
            raise InputError({"failures": "no simulation of this run failed"})
        return LocalFigure(failure_map(self))

    def _bundled_groups(self, sets: Sets) -> list[Group]:
        if not self.is_bundled:
            raise InputError({"model": "this figure is of the bundled model only"})
        return self._groups(sets)

    def _selected(self, sets: Sets) -> Selected:
        if isinstance(sets, pd.DataFrame):
            if sets.empty or not sets.index.isin(self.explorable.index).all():
                raise InputError({"sets": "must be some rows of `fits` or `front`, with their ids"})
            sources = set(self.sets.loc[sets.index, "source"])
            pool: Pool = "all" if len(sources) > 1 else "fits" if "fit" in sources else "front"
            return Selected(self, pool, Selection(ids=tuple(sets.index)))
        if sets not in (None, *POOLS):
            raise InputError(
                {"sets": "must be 'fits', 'front', 'all', or rows of `fits` or `front`"}
            )
        return Selected(self, cast(Pool, sets or summary_pool(self)))

    def _groups(self, sets: Sets) -> list[Group]:
        return groups_of(self._selected(sets))

    def _front_view(
        self, criterion: Criterion | None, values: str, sets: Sets, axes: Sequence[str]
    ) -> FrontView:
        criteria = self.study.criteria
        if criterion not in (None, *criteria):
            raise InputError({"criterion": f"this run has only {' and '.join(criteria)}"})
        if values not in (*VALUES, "both"):
            raise InputError({"values": "must be 'predicted', 'simulated' or 'both'"})
        known = list(axis_choices(self))
        for name in set(axes) - set(known):
            raise InputError({"axes": f"{name} is not one; {suggestion(name, known)}"})
        chosen = tuple(dict.fromkeys([*map(known.index, axes), 0, 1, 2]))[:3]
        return FrontView(
            self._selected(sets), criterion or criteria[0], kinds_of(values), chosen=chosen
        )
