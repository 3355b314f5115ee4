"""`crcdash.assess`, and what it returns."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, cast

import pandas as pd

from crcdash.errors import InputError
from crcdash.io.headers import Columns, check_distinct_headers, column_name
from crcdash.io.output_folder import OutputFolder
from crcdash.io.tables import Table, read_records
from crcdash.reporting.figures.local_figure import LocalFigure
from crcdash.risk import frames
from crcdash.risk.check import Check, Division, ModelCheck
from crcdash.risk.cohort import Choices, read_cohort
from crcdash.risk.corrections import Method
from crcdash.risk.figures.cluster_map import cluster_map, map_axes
from crcdash.risk.figures.comparing import largest
from crcdash.risk.figures.curves import calibration_plot, curves_together
from crcdash.risk.figures.files import FILES, Export, summary_json
from crcdash.risk.figures.forests import subgroup_forest
from crcdash.risk.figures.look import MAX_SERIES
from crcdash.risk.figures.recalibrating import before_and_after
from crcdash.risk.hosmer_lemeshow import Setting
from crcdash.risk.predict import corrected_risks
from crcdash.risk.summary import summarise
from crcdash.risk.verdict import Verdict, verdict_of
from crcdash.study.fields import suggestion

Data: TypeAlias = pd.DataFrame | Mapping[str, Any] | str | PathLike[str]


def assess(
    data: Data,
    risk: str | Sequence[str],
    outcome: str,
    *,
    event: object = None,
    percent: bool | str | Sequence[str] = False,
    features: str | Sequence[str] = (),
    group: str | None = None,
    id: str | Sequence[str] = (),
    setting: str = "external",
    threshold: float | None = None,
    out: str | PathLike[str] | None = None,
) -> "Assessment":
    """Check whether predicted risks match what happened.

    Args:
        data: A DataFrame, a dict of columns or a table's path, with a row for each person.
        risk: The column of predicted risks, or several to compare.
        outcome: The column that says who had the event.
        event: The outcome's label for the event. Not needed for 0/1, yes/no or true/false.
        percent: The risk columns that are percentages without a % sign. True is all of them,
            but for any that are plainly shares of 1 beside the others.
        features: Columns in which to find clusters, or "all" for all others but identifiers.
        group: A column that names subgroups or populations.
        id: Columns that identify people. They are never features, and `corrected` keeps them.
        setting: "development" if the model was fitted to these rows, or else "external".
        threshold: The risk from which people are treated, such as 0.2.
        out: A folder for the result's files.

    Returns:
        An `Assessment`, of the first risk column if there are several.

    Raises:
        InputError: If the table cannot be read as asked.
    """
    inputs = [Path(data)] if isinstance(data, str | PathLike) else []
    folder = None if out is None else OutputFolder(Path(out), "assess", FILES, inputs)
    if folder:
        folder.check()
    choices = Choices(
        str(outcome),
        _names(risk),
        _names(features),
        None if group is None else str(group),
        event,
        _names(percent) if isinstance(percent, Iterable) else bool(percent),
        cast(Setting, setting),
        _names(id),
    )
    check = Check(read_cohort(_table(data, choices), choices))
    check.threshold(threshold)
    if folder:
        folder.write(Export(check, threshold).contents())
    return Assessment(check, threshold)


class Assessment:
    """A check of risk predictions: tables as DataFrames, and the dashboard's figures.

    Of several models it speaks of the first, and `result["name"]` of another. Each part is
    computed when it is first asked for.
    """

    def __init__(self, check: Check, threshold: float | None, model: str | None = None) -> None:
        self.check, self._threshold = check, threshold
        self._model: ModelCheck = check.models[model or next(iter(check.models))]

    def __getitem__(self, model: str) -> "Assessment":
        """The same check, of another model.

        Args:
            model: The name of its risk column.

        Returns:
            That model's `Assessment`.
        """
        names = {column_name(name): name for name in self.check.models}
        if column_name(model) not in names:
            remedy = suggestion(str(model), self.check.models)
            raise InputError({str(model): f"is not a model; {remedy}"})
        return Assessment(self.check, self._threshold, names[column_name(model)])

    def __repr__(self) -> str:
        return str(self.verdict)

    @property
    def verdict(self) -> Verdict:
        """The result in words: a `level`, a `headline`, `findings` and `cautions`."""
        return verdict_of(self._model)

    @property
    def summary(self) -> dict[str, Any]:
        """This model's object in `crcdash assess --json`."""
        return summarise(self._model)

    @property
    def statistics(self) -> pd.DataFrame:
        """Values, 95% intervals and p-values, with a reason for any that is absent."""
        return frames.statistics_frame(self._model)

    @property
    def deciles(self) -> pd.DataFrame:
        """A row for each decile of risk, as in Hosmer and Lemeshow's C.

        It has the ends, the people, the observed and expected events, and both rates, with the
        observed one's 95% interval. Equal risks stay together, so there may be fewer than ten.
        """
        return self._model.statistics.hl_c.table

    @property
    def ranges(self) -> pd.DataFrame:
        """As `deciles`, for the ranges of 10 points in Hosmer and Lemeshow's H that have people."""
        return self._model.statistics.hl_h.table

    def subgroups(self, by: Division = "cluster") -> pd.DataFrame:
        """Observed against predicted, within subgroups.

        Args:
            by: "cluster", "group", "feature" for one at a time, or "level" for each risk that many
                people share.

        Returns:
            A row for each subgroup, with counts, rates, a 95% interval, `p` and `p_adjusted`.

        Raises:
            InputError: If the check has no such subgroups.
        """
        if by not in self._model.subgroups:
            problem = (
                "must be 'cluster' or 'feature', given features; 'group', given a group; or "
                "'level', where many people share a risk"
            )
            raise InputError({"by": problem})
        return self._model.subgroups[by].copy()

    @property
    def models(self) -> pd.DataFrame:
        """Every model, with its paired differences from the first."""
        return frames.models_frame(self.check)

    @property
    def populations(self) -> pd.DataFrame:
        """The statistics within each value of the group column."""
        return frames.side_by_side(self._model.populations, "population")

    @property
    def recalibration(self) -> pd.DataFrame:
        """Each correction, judged by cross-validation."""
        return frames.recalibration_frame(self._model)

    @property
    def coefficients(self) -> pd.DataFrame:
        """A row for each term of each correction: `method`, `term`, `subgroup`, `risk`, `value`."""
        return frames.coefficients_frame(self._model)

    @property
    def corrected(self) -> pd.DataFrame:
        """Everybody's corrected risks, under the DataFrame's index or the file's line numbers."""
        return frames.corrected_frame(self.check, self._threshold)

    def reclassification(self, threshold: float | None = None) -> pd.DataFrame:
        """Who crosses a treatment threshold, under each correction.

        Args:
            threshold: A risk between 0 and 1. The default is the one given to `assess`, or else the
                event rate.

        Returns:
            A row for each method and move, with its people, events and mean risks.
        """
        chosen = self.check.threshold(self._threshold if threshold is None else threshold)
        return frames.reclassification_frame(self._model, chosen)

    def correct(self, data: Data, method: Method = "logistic") -> pd.Series:
        """Apply a correction to other people.

        Args:
            data: A table as `assess` takes, with the same risk column, and the features or group if
                the method uses them. It needs no outcome.
            method: "intercept", "logistic", "isotonic", "cluster" or "group".

        Returns:
            The corrected risks, with NaN where a risk is missing or outside 0 to 1.

        Raises:
            InputError: If the method could not be fitted, or the table lacks what it needs.
        """
        return corrected_risks(self._model, method, _table(data, self.check.cohort.choices))

    def plot_calibration(self) -> LocalFigure:
        """A Plotly figure of the deciles and the smooth curve, above the distribution of risks."""
        return LocalFigure(calibration_plot(self._model.statistics))

    def plot_subgroups(self, by: Division = "cluster") -> LocalFigure:
        """Each subgroup's observed rate and its interval, beside the predicted one.

        Args:
            by: As for `subgroups`.

        Returns:
            A Plotly figure, of the 30 clearest subgroups if there are more.
        """
        names = "value" if by == "cluster" else "description"
        return LocalFigure(subgroup_forest(self.subgroups(by), names))

    def plot_clusters(self, across: str | None = None, up: str | None = None) -> LocalFigure:
        """A sample of people on two features, coloured by cluster.

        Args:
            across: A feature, or "Predicted risk". The default is what best parts the clusters.
            up: The same, for the vertical axis.

        Returns:
            A Plotly figure.

        Raises:
            InputError: If there are no features, or a name is not one of them.
        """
        if not (clusters := self.check.clusters):
            raise InputError({"features": "are needed to find clusters"})
        axes = {feature.name: feature for feature in map_axes(self._model, clusters)}
        if unknown := [str(name) for name in (across, up) if name not in (None, *axes)]:
            raise InputError({unknown[0]: f"is not a feature; {suggestion(unknown[0], axes)}"})
        spare = (name for name in axes if name not in (across, up))
        pair = axes[across or next(spare)], axes[up or next(spare)]
        return LocalFigure(cluster_map(clusters, *pair, with_people=True))

    def plot_recalibration(self, method: Method = "logistic") -> LocalFigure:
        """The smooth curve before a correction and, out of sample, after it.

        Args:
            method: "intercept", "logistic", "isotonic", "cluster" or "group".

        Returns:
            A Plotly figure.

        Raises:
            InputError: If the method could not be fitted.
        """
        threshold = self.check.threshold(self._threshold)
        return LocalFigure(before_and_after(self._model, method, threshold))

    def plot_models(self) -> LocalFigure:
        """A Plotly figure of every model's smooth curve."""
        return LocalFigure(curves_together({n: m.statistics for n, m in self.check.models.items()}))

    def plot_populations(self) -> LocalFigure:
        """The smooth curve within each value of the group column.

        Returns:
            A Plotly figure, of the largest populations if there are many.

        Raises:
            InputError: If no group was given.
        """
        if not self._model.populations:
            raise InputError({"group": "is needed to compare populations"})
        return LocalFigure(curves_together(largest(self._model.populations, MAX_SERIES)))

    def to_json(self) -> str:
        """What `crcdash assess --json` prints."""
        return summary_json(self.check)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files that `crcdash assess --out` writes.

        Args:
            folder: Where they go. It is made if need be.

        Raises:
            InputError: If that would replace a file that crcdash did not write, or one that has
                been edited since.
        """
        output = OutputFolder(Path(folder), "assess", FILES, [Path(self.check.cohort.table.source)])
        output.check()
        output.write(Export(self.check, self._threshold).contents())


def _names(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))


def _table(data: Data, choices: Choices) -> Table:
    if isinstance(data, str | PathLike):
        names = (choices.outcome, *choices.risks, *choices.features)
        return read_records(Path(data), Columns.named(names))
    try:
        frame = pd.DataFrame(data).rename(columns=str)
    except (ValueError, TypeError) as error:
        raise InputError({"data": f"is not a table: {error}"}) from None
    check_distinct_headers("data", frame.columns)
    return Table("data", frame, None, row_word="row")
