"""What `calibrate` and `load_run` return."""

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, cast

import pandas as pd

from crcdash.analysis.selection import Selection
from crcdash.calibration.run import VALUES, Run
from crcdash.calibration.surrogate_diagnostics import diagnostics_of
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
from crcdash.reporting.figures.surrogate_check import (
    TARGETS_PER_PAGE,
    standardised_errors,
    surrogate_check,
)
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

    Each `plot_` method returns a Plotly figure, and raises an `InputError` for an unknown name.
    """

    @classmethod
    def of(cls, run: Run) -> Self:
        """The same run, with these tables and figures."""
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
    def standardised_errors(self) -> pd.DataFrame:
        """Each test set's errors over their predictive standard deviations, by target."""
        return diagnostics_of(self).errors

    @property
    def surrogate_diagnostics(self) -> pd.DataFrame:
        """Each surrogate's standardised errors, coverage and wrongly ruled-out test sets."""
        return diagnostics_of(self).summary

    @property
    def sensitivity(self) -> pd.DataFrame:
        """Sobol indices and their 95% margins, over the priors where the model runs."""
        return analysis_of(self).sensitivity

    @property
    def identifiability(self) -> list[str]:
        """The combinations that the targets cannot separate, and the collinearity index."""
        return identifiability_in_words(self)

    @property
    def collinear_pairs(self) -> pd.DataFrame:
        """A row for each of the pairs of parameters that the targets can least tell apart."""
        return analysis_of(self).collinear_pairs

    @property
    def marginals(self) -> pd.DataFrame:
        """Each free parameter's posterior, and how much the targets narrowed it."""
        return self.marked(analysis_of(self._with_posterior).narrowing)

    @property
    def posterior_check(self) -> pd.DataFrame:
        """What the draws give on the simulator, by target."""
        return posterior_check(self._with_posterior)

    @property
    def further_targets(self) -> pd.DataFrame:
        """A row for each target not yet measured, by how much it would narrow the posterior."""
        return analysis_of(self._with_posterior).further_targets

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files that `crcdash calibrate --out` writes.

        Args:
            folder: Where to write them. It is made if need be.

        Raises:
            InputError: If that would replace a file that crcdash did not write, or one since
                changed.
        """
        check_output_folder(Path(folder), self.study)
        export_run(self, Path(folder))

    def plot_front(
        self,
        criterion: Criterion | None = None,
        values: str = "both",
        sets: Sets = "all",
        axes: Sequence[str] = (),
    ) -> LocalFigure:
        """Draw the Pareto front.

        Args:
            criterion: In whose terms the misfits are drawn. The default is the run's first.
            values: "predicted", "simulated" or "both".
            sets: Which sets to draw, as described for `Calibration`.
            axes: Three objectives, where there are more; or parameters, where there is one.

        Returns:
            A 3-D figure, or a flat one with fewer than three objectives.
        """
        return LocalFigure(self._front_view(criterion, values, sets, axes).in_space())

    def plot_projections(
        self,
        criterion: Criterion | None = None,
        values: str = "both",
        sets: Sets = "all",
        axes: Sequence[str] = (),
    ) -> LocalFigure:
        """Draw the front's 2-D projections.

        Args:
            criterion: In whose terms the misfits are drawn. The default is the run's first.
            values: "predicted", "simulated" or "both".
            sets: Which sets to draw, as described for `Calibration`.
            axes: Three objectives, where there are more; or parameters, where there is one.

        Returns:
            A panel for each pair of objectives, with its frontier lines.
        """
        return LocalFigure(self._front_view(criterion, values, sets, axes).projections())

    def plot_fits(self, sets: Sets = None) -> LocalFigure:
        """Draw simulated values against each target and its limits.

        Args:
            sets: Which sets to draw, as described for `Calibration`.

        Returns:
            A panel for each target, or a row each for many. With no fits, the default is to show
            the compromises.
        """
        if sets is None and len(self.compromises):
            return LocalFigure(compromises(self))
        return LocalFigure(fit_spread(self._selected(sets)))

    def plot_histograms(self, sets: Sets = None) -> LocalFigure:
        """Draw the parameters' histograms.

        Args:
            sets: Which sets to draw, as described for `Calibration`.

        Returns:
            A panel for each parameter, with its bounds and any default.
        """
        return LocalFigure(parameter_histograms(self.parameters, self.bounds, self._groups(sets)))

    def plot_parallel(self, sets: Sets = None) -> LocalFigure:
        """Draw parallel coordinates.

        Args:
            sets: Which sets to draw, as described for `Calibration`.

        Returns:
            A line for each set, across the free parameters and the simulated misfits.
        """
        return LocalFigure(parallel_coordinates(self._selected(sets), self.study.criteria[0]))

    def plot_correlations(self, sets: Sets = None) -> LocalFigure:
        """Draw the Spearman correlations between the free parameters.

        Args:
            sets: Which sets to draw, as described for `Calibration`.

        Returns:
            A heat map.
        """
        return LocalFigure(correlation_map(self._selected(sets)))

    def plot_pair(self, across: str, up: str, sets: Sets = None) -> LocalFigure:
        """Draw one parameter against another.

        Args:
            across: The name of the parameter on the x axis.
            up: The name of the one on the y axis.
            sets: Which sets to draw, as described for `Calibration`.

        Returns:
            A scatter plot, with a point for each set.
        """
        known = {parameter.name: parameter for parameter in self.parameters}
        if unknown := [name for name in (across, up) if name not in known]:
            raise InputError({unknown[0]: f"is not a parameter; {suggestion(unknown[0], known)}"})
        return LocalFigure(pair_scatter(self._selected(sets), known[across], known[up]))

    def plot_figure(self, name: str, sets: Sets = None) -> LocalFigure:
        """Draw one of the figures that the model brings with it.

        Args:
            name: The figure's name, such as "prevalence".
            sets: Which sets to draw, as described for `Calibration`.

        Returns:
            The figure's panels, with a band or a box for each group of sets.

        Raises:
            InputError: If the model has no such figure. It lists those that it has.
        """
        figures = {figure.name: figure for view in self.model.views for figure in view.figures}
        if name not in figures:
            known = f"it has {listed(list(figures))}" if figures else "it has none of its own"
            raise InputError({"model": f"has no figure {name}; {known}"})
        return LocalFigure(model_figure(figures[name], self.study, self._groups(sets)))

    def plot_risk_factors(self, sets: Sets = None) -> LocalFigure:
        """Draw the colorectal model's risk factors.

        Args:
            sets: Which sets to draw, as described for `Calibration`.

        Returns:
            A panel for each factor, with bands over the sets.
        """
        return self.plot_figure("risk-factors", sets)

    def plot_effective_progression(self, sets: Sets = None) -> LocalFigure:
        """Draw the colorectal model's effective progression.

        Args:
            sets: Which sets to draw, as described for `Calibration`.

        Returns:
            Panels of bands over the sets.
        """
        return self.plot_figure("effective-progression", sets)

    def plot_prevalence(self, sets: Sets = None) -> LocalFigure:
        """Draw the colorectal model's prevalences by age.

        Args:
            sets: Which sets to draw, as described for `Calibration`.

        Returns:
            Panels of bands over the sets, with the targets as bars.
        """
        return self.plot_figure("prevalence", sets)

    def plot_cancer(self, sets: Sets = None) -> LocalFigure:
        """Draw the colorectal model's cancer outcomes.

        Args:
            sets: Which sets to draw, as described for `Calibration`.

        Returns:
            Panels of incidence by age, lifetime risk and adenoma dwell time.
        """
        return self.plot_figure("cancer", sets)

    def plot_convergence(self) -> LocalFigure:
        """Draw how each replication's search went.

        Returns:
            Panels of hypervolume, spread and front size by generation.
        """
        return LocalFigure(convergence(self))

    def plot_comparison(self) -> LocalFigure:
        """Draw how far apart the two criteria's parameters are.

        Returns:
            Each parameter's Kolmogorov–Smirnov distance between the criteria, beside that between
            replications.

        Raises:
            InputError: If the run has only one criterion.
        """
        if self.comparison.empty:
            raise InputError({"criterion": "a comparison needs a run with both criteria"})
        return LocalFigure(criteria_distances(self))

    def plot_surrogate_check(self, target: str | None = None) -> LocalFigure:
        """Draw the surrogates' predictions against the simulations.

        Args:
            target: A target's name, as in the columns of `fits` without `simulated_`.

        Returns:
            Panels for every target, or for the one named and those beside it.
        """
        return LocalFigure(surrogate_check(self, self._page_of(target)))

    def plot_standardised_errors(self, target: str | None = None) -> LocalFigure:
        """Draw the surrogates' errors over their own standard deviations.

        Args:
            target: A target's name, as in the columns of `fits` without `simulated_`.

        Returns:
            Panels for every target, or for the one named and those beside it.
        """
        return LocalFigure(standardised_errors(self, self._page_of(target)))

    def _page_of(self, target: str | None) -> int | None:
        return self._target_index(target) // TARGETS_PER_PAGE if target else None

    def plot_posterior(self) -> LocalFigure:
        """Draw the posterior's marginals.

        Returns:
            A panel for each free parameter, with its prior and the Pareto sets.

        Raises:
            InputError: If the run has no posterior.
        """
        return LocalFigure(marginals(self._with_posterior))

    def plot_predictions(self) -> LocalFigure:
        """Draw what the posterior predicts.

        Returns:
            The draws' outputs against the targets.

        Raises:
            InputError: If the run has no posterior.
        """
        return LocalFigure(predictions(self._with_posterior))

    def plot_sensitivity(self, order: Order = "total") -> LocalFigure:
        """Draw the Sobol indices.

        Args:
            order: "total" or "first_order".

        Returns:
            A heat map, with targets across and free parameters down.
        """
        return LocalFigure(sensitivity_map(self, list(ORDERS)[_position(order, list(ORDERS))]))

    def plot_effect(self, parameter: str, target: str) -> LocalFigure:
        """Draw one parameter's effect on one target.

        Args:
            parameter: The name of a free parameter.
            target: A target's name, as in the columns of `fits` without `simulated_`.

        Returns:
            The mean curve, in bands over the other parameters.
        """
        moved = _position(parameter, [each.name for each in self.free_parameters])
        return LocalFigure(effect_curve(self, moved, self._target_index(target)))

    def plot_failures(self) -> LocalFigure:
        """Draw where simulations failed.

        Returns:
            Panels for the parameters along which failures gather the most.

        Raises:
            InputError: If none failed.
        """
        if self.failures.empty:
            raise InputError({"failures": "no simulation of this run failed"})
        return LocalFigure(failure_map(self))

    @property
    def _with_posterior(self) -> Self:
        if self.sampling is None:
            raise InputError({"posterior": "this run has none; calibrate with posterior=True"})
        return self

    def _target_index(self, target: str) -> int:
        return _position(target, [output.key for output in self.outputs])

    def _selected(self, sets: Sets) -> Selected:
        if isinstance(sets, pd.DataFrame):
            if sets.empty or not sets.index.isin(self.explorable.index).all():
                raise InputError({"sets": "must be some rows of `fits` or `front`, with their ids"})
            sources = set(self.sets.loc[sets.index, "source"])
            pool: Pool = next((p for p, source in SOURCES.items() if sources == {source}), "all")
            return Selected(self, pool, Selection(ids=tuple(sets.index)))
        if sets not in (None, *POOLS):
            problem = "must be 'fits', 'front', 'posterior', 'all', or rows of `fits` or `front`"
            raise InputError({"sets": problem})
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
        measure = criterion or criteria[0]
        return FrontView(self._selected(sets), measure, kinds_of(values), chosen=chosen)
