"""A finished run. It holds all that it needs, so the cache can be deleted at any time."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from crcdash.analysis.misses import Closeness, closeness
from crcdash.arrays import Floats
from crcdash.runs.verification import Verification
from crcdash.study.criteria import CRITERIA, Criterion, misfit
from crcdash.study.parameters import Box, Parameter
from crcdash.study.study import Study
from crcdash.surrogate.surrogates import Surrogates
from crcdash.surrogate.validation import accuracy

Values = Literal["predicted", "simulated"]
VALUES: tuple[Values, ...] = ("predicted", "simulated")


@dataclass(frozen=True)
class Output:
    """A target, as tables and figures name it."""

    key: str
    label: str
    unit: str
    target: float


def objective_column(measure: Criterion, kind: Values, output: Output) -> str:
    """A column of `Run.explorable`."""
    return f"{measure}_{kind}_{output.key}"


def objectives_of(measure: Criterion, values: Floats, outputs: Sequence[Output]) -> Floats:
    """Misfits that can go on a log axis, which has no place for a perfect fit."""
    return np.maximum(misfit(measure, values, np.array([o.target for o in outputs])), 1e-16)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    id: str
    study: Study
    """With every bound, target and setting filled in."""
    parameters: tuple[Parameter, ...]
    outputs: tuple[Output, ...]
    sets: pd.DataFrame
    """Every parameter set, by `id`: `source`, `criterion` and `replication` (of its search),
    `origin` (for corrected sets), the parameters, `predicted_<target>` and `simulated_<target>`.
    The sources are training, test, added, front, fit and candidate."""
    convergence: pd.DataFrame
    """By `criterion`, `replication` and `generation`: `spread`, `hypervolume` and `front_size`."""
    history: pd.DataFrame
    """Thinned populations by `criterion`, `replication` and `generation`: `predicted_<target>`."""
    tuning: pd.DataFrame
    """Each target's tuning trials, in order, if the surrogates were tuned."""
    comparison: pd.DataFrame
    """The distances between the two criteria's parameters, if both were searched."""
    verification: Verification
    surrogates: Surrogates
    provenance: dict[str, Any]
    """Versions, timings, and whether the surrogates came from the cache."""
    note: str = ""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}: {len(self.fits):,} verified fits>"

    @property
    def parameter_names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    @property
    def free_parameters(self) -> list[Parameter]:
        return [p for p, free in zip(self.parameters, self.bounds.free, strict=True) if free]

    def ends(self, parameter: Parameter) -> tuple[float, float]:
        index = self.parameters.index(parameter)
        return self.bounds.low[index], self.bounds.high[index]

    @cached_property
    def bounds(self) -> Box:
        return self.study.box(self.parameters)

    @property
    def targets(self) -> Floats:
        return np.array([output.target for output in self.outputs])

    def columns(self, prefix: str) -> list[str]:
        return [f"{prefix}_{output.key}" for output in self.outputs]

    def values(self, sets: pd.DataFrame, kind: Values) -> Floats:
        """Predicted or simulated outputs of some of this run's sets: (sets, targets)."""
        return sets[self.columns(kind)].to_numpy()

    @cached_property
    def front(self) -> pd.DataFrame:
        """Every replication's front. `objective_<target>` is what the search minimised, and so
        comes from the predicted values."""
        front = self.sets[self.sets["source"] == "front"].drop(columns=["source", "origin"])
        objectives = np.empty((len(front), len(self.outputs)))
        for criterion in self.study.criteria:
            rows = (front["criterion"] == criterion).to_numpy()
            objectives[rows] = misfit(
                criterion, self.values(front, "predicted")[rows], self.targets
            )
        return front.assign(**dict(zip(self.columns("objective"), objectives.T, strict=True)))

    @cached_property
    def fronts(self) -> dict[Criterion, pd.DataFrame]:
        return {name: self.front[self.front["criterion"] == name] for name in self.study.criteria}

    @cached_property
    def fits(self) -> pd.DataFrame:
        """The verified sets, best first: the parameters and `simulated_<target>`."""
        return self.sets.loc[
            self.sets["source"] == "fit", self.parameter_names + self.columns("simulated")
        ]

    @cached_property
    def explorable(self) -> pd.DataFrame:
        """The front and the fits, with an `objective_column` for each way of placing them.

        Squared error is always among them, as runs are compared by it.
        """
        table = self.sets[self.sets["source"].isin(["front", "fit"])]
        table = table.astype(dict.fromkeys(("source", "criterion", "origin"), "category"))
        columns = {
            objective_column(measure, kind, output): column
            for measure in (CRITERIA if "poisson" in self.study.criteria else CRITERIA[:1])
            for kind in VALUES
            for output, column in zip(
                self.outputs,
                objectives_of(measure, self.values(table, kind), self.outputs).T,
                strict=True,
            )
        }
        return pd.concat([table, pd.DataFrame(columns, table.index)], axis=1)

    @property
    def compromises(self) -> pd.DataFrame:
        """Where no fit was found, the best simulated sets, in the columns of `fits`."""
        diagnosis = self.verification.diagnosis
        return self.sets.loc[diagnosis.compromises if diagnosis else [], self.fits.columns]

    @cached_property
    def replications(self) -> pd.DataFrame:
        """How each search ended: its `generations`, `spread`, `hypervolume` and `front_size`."""
        last = self.convergence.groupby(["criterion", "replication"], sort=False).tail(1)
        return last.rename(columns={"generation": "generations"}).reset_index(drop=True)

    @cached_property
    def surrogate_forms(self) -> pd.DataFrame:
        """Each surrogate's settings (the paper's Table 3). Deviations are on the logit scale."""
        best = self.tuning[self.tuning["chosen"]].set_index("target")["validation_rmse"]
        return pd.DataFrame(
            {
                "target": output.key,
                "basis": process.basis,
                "kernel": (kernel := process.correlation.kernel),
                "alpha": process.correlation.mixture if kernel == "rational_quadratic" else np.nan,
                "pseudo_count": process.transform.pseudo_count,
                "signal_sd": np.sqrt(process.variance),
                "noise_sd": np.sqrt(process.noise),
                "validation_rmse": best.get(output.key, np.nan),
            }
            for output, process in zip(self.outputs, self.surrogates.processes, strict=True)
        )

    def closeness(self, criterion: Criterion, kind: Values) -> Closeness:
        return closeness(self.values(self.fronts[criterion], kind), self.targets)

    @cached_property
    def surrogate_errors(self) -> pd.DataFrame:
        """The surrogates' errors on each design, overall and near each target."""
        rows = []
        for output in self.outputs:
            for design in ("training", "test"):
                sets = self.sets[self.sets["source"] == design]
                predicted, simulated = (sets[f"{kind}_{output.key}"].to_numpy() for kind in VALUES)
                errors = asdict(accuracy(predicted, simulated, output.target))
                rows.append({"target": output.key, "design": design} | errors)
        return pd.DataFrame(rows)
