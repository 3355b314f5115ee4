"""What `calibrate` and `load_run` return."""

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, cast

import pandas as pd

from crcdash.analysis.selection import Selection
from crcdash.calibration.run import VALUES, Run
from crcdash.calibration.uncertainty import analysis_of
from crcdash.errors import InputError
from crcdash.reporting.cautions import target_checks
from crcdash.reporting.exports import check_output_folder, export_run
from crcdash.reporting.figures.comparison import criteria_distances
from crcdash.reporting.figures.convergence import convergence
from crcdash.reporting.figures.failures import failure_map
from crcdash.reporting.figures.fits import compromises, fit_spread
from crcdash.reporting.figures.front import FrontView, axis_choices, kinds_of
from crcdash.reporting.figures.groups import Group, groups_of
from crcdash.reporting.figures.histograms import parameter_histograms
from crcdash.reporting.figures.local_figure import LocalFigure
from crcdash.reporting.figures.model_views import model_figure
from crcdash.reporting.figures.pairs import correlation_map, pair_scatter
from crcdash.reporting.figures.parallel import parallel_coordinates
from crcdash.reporting.figures.posterior import marginals, predictions
from crcdash.reporting.figures.sensitivity import ORDERS, Order, effect_curve, sensitivity_map
from crcdash.reporting.figures.surrogate_check import TARGETS_PER_PAGE, surrogate_check
from crcdash.reporting.posterior_verdict import posterior_check
from crcdash.reporting.selected import POOLS, SOURCES, Pool, Selected, summary_pool
from crcdash.reporting.summary import summarise
from crcdash.reporting.uncertainty_tables import identifiability_in_words
from crcdash.study.criteria import Criterion
from crcdash.study.fields import suggestion
from crcdash.wording import listed

Sets: TypeAlias = str | pd.DataFrame | None


def _position(name: str, known: Sequence[str]) -> int:
    if name not in known:
        raise InputError({name: f"is not known here; {suggestion(name, known)}"})
    return known.index(name)


class Calibration(Run):
    """A finished run: tables as DataFrames, and the dashboard's figures.

    Where a method takes `sets`, that is "fits", "front", "posterior", "all", or some rows of
    those to draw against the rest in grey. Summaries default to the fits, if there are any, or with
    a posterior to all.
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

    @property
    def sensitivity(self) -> pd.DataFrame:
        """Sobol indices over the priors, with their 95% margins, by parameter and target."""
        return analysis_of(self).sensitivity

    @property
    def identifiability(self) -> list[str]:
        """The combinations that the targets cannot separate, and the collinearity index."""
        return identifiability_in_words(self)

    @property
    def collinear_pairs(self) -> pd.DataFrame:
        return analysis_of(self).collinear_pairs

    @property
    def marginals(self) -> pd.DataFrame:
        """Each free parameter's posterior, and how much the targets narrowed it."""
        return analysis_of(self._with_posterior).narrowing

    @property
    def posterior_check(self) -> pd.DataFrame:
        """What the draws give on the simulator, by target."""
        return posterior_check(self._with_posterior)

    @property
    def further_targets(self) -> pd.DataFrame:
        """Prevalences that have not been measured, by how much each would narrow the posterior."""
        return analysis_of(self._with_posterior).further_targets

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files that `crcdash calibrate --out` writes."""
        check_output_folder(Path(folder), self.study)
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

    def plot_figure(self, name: str, sets: Sets = None) -> LocalFigure:
        """One of the figures that the model brings with it, by its name."""
        figures = {figure.name: figure for view in self.model.views for figure in view.figures}
        if name not in figures:
            known = f"it has {listed(list(figures))}" if figures else "it has none of its own"
            raise InputError({"model": f"has no figure {name}; {known}"})
        return LocalFigure(model_figure(figures[name], self.study, self._groups(sets)))

    def plot_risk_factors(self, sets: Sets = None) -> LocalFigure:
        return self.plot_figure("risk-factors", sets)

    def plot_effective_progression(self, sets: Sets = None) -> LocalFigure:
        return self.plot_figure("effective-progression", sets)

    def plot_prevalence(self, sets: Sets = None) -> LocalFigure:
        return self.plot_figure("prevalence", sets)

    def plot_cancer(self, sets: Sets = None) -> LocalFigure:
        """Incidence by age, lifetime risk and adenoma dwell time."""
        return self.plot_figure("cancer", sets)

    def plot_convergence(self) -> LocalFigure:
        return LocalFigure(convergence(self))

    def plot_comparison(self) -> LocalFigure:
        """The distance between the criteria's parameters, beside that between replications."""
        if self.comparison.empty:
            raise InputError({"criterion": "a comparison needs a run with both criteria"})
        return LocalFigure(criteria_distances(self))

    def plot_surrogate_check(self, target: str | None = None) -> LocalFigure:
        """For every target, or for the one named and those beside it."""
        page = (
            _position(target, [o.key for o in self.outputs]) // TARGETS_PER_PAGE if target else None
        )
        return LocalFigure(surrogate_check(self, page))

    def plot_posterior(self) -> LocalFigure:
        """Each parameter's marginal over its prior, beside the Pareto sets."""
        return LocalFigure(marginals(self._with_posterior))

    def plot_predictions(self) -> LocalFigure:
        """The posterior's outputs against the targets."""
        return LocalFigure(predictions(self._with_posterior))

    def plot_sensitivity(self, order: Order = "total") -> LocalFigure:
        """Sobol's "total" or "first_order" indices."""
        return LocalFigure(sensitivity_map(self, list(ORDERS)[_position(order, list(ORDERS))]))

    def plot_effect(self, parameter: str, target: str) -> LocalFigure:
        moved = _position(parameter, [each.name for each in self.free_parameters])
        return LocalFigure(
            effect_curve(self, moved, _position(target, [o.key for o in self.outputs]))
        )

    @property
    def _with_posterior(self) -> Self:
        if self.sampling is None:
            raise InputError({"posterior": "this run has none; calibrate with posterior=True"})
        return self

    def plot_failures(self) -> LocalFigure:
        if self.failures.empty:
            raise InputError({"failures": "no simulation of this run failed"})
        return LocalFigure(failure_map(self))

    def _selected(self, sets: Sets) -> Selected:
        if isinstance(sets, pd.DataFrame):
            if sets.empty or not sets.index.isin(self.explorable.index).all():
                raise InputError({"sets": "must be some rows of `fits` or `front`, with their ids"})
            sources = set(self.sets.loc[sets.index, "source"])
            pool: Pool = next(
                (pool for pool, source in SOURCES.items() if sources == {source}), "all"
            )
            return Selected(self, pool, Selection(ids=tuple(sets.index)))
        if sets not in (None, *POOLS):
            raise InputError(
                {
                    "sets": "must be 'fits', 'front', 'posterior', 'all', or rows of `fits` or "
                    "`front`"
                }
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
        named = [_position(name, list(axis_choices(self))) for name in axes]
        chosen = tuple(dict.fromkeys([*named, 0, 1, 2]))[:3]
        return FrontView(
            self._selected(sets), criterion or criteria[0], kinds_of(values), chosen=chosen
        )
