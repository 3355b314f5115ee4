"""A finished run. It holds all that it needs, so the cache can be deleted at any time."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from crcdash.analysis.errors import Closeness, closeness, worst_errors
from crcdash.arrays import Floats
from crcdash.calibration.posterior_record import PosteriorRecord
from crcdash.calibration.verification import Verification
from crcdash.models.protocol import Model, model_of
from crcdash.study.criteria import CRITERIA, Criterion
from crcdash.study.objectives import Objective, Objectives, Output
from crcdash.study.parameters import Box, Parameter
from crcdash.study.priors import JointPrior
from crcdash.study.study import Study
from crcdash.surrogates.ensemble import Surrogates
from crcdash.surrogates.validation import accuracy

Values = Literal["predicted", "simulated"]
VALUES: tuple[Values, ...] = ("predicted", "simulated")


def objective_column(measure: Criterion, kind: Values, objective: Objective) -> str:
    """A column of `Run.explorable`."""
    return f"{measure}_{kind}_{objective.key}"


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
    The sources are training, test, added, front, fit, candidate and draw."""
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
    failures: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The parameters of each simulation that failed, and the `reason`."""
    next_batch: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For tables of runs made elsewhere, the simulations to make next."""
    sobol: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The Sobol indices, if the study asked for them."""
    flat_directions: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Those that the surrogates suggested and the simulator tried: the `claim`, and the largest
    `change` of a target along it, as a share of the width of its limits."""
    sampling: PosteriorRecord | None = None
    """How the posterior was drawn, if there is one."""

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
    def model(self) -> Model:
        return model_of(self.study)

    @cached_property
    def objectives(self) -> Objectives:
        return Objectives(self.outputs)

    @property
    def targets(self) -> Floats:
        return self.objectives.targets

    def worst_errors(self, sets: pd.DataFrame, kind: Values = "simulated") -> Floats:
        """Each set's largest relative miss of a fitted target."""
        return worst_errors(self.values(sets, kind), self.targets, self.objectives.fitted)

    @cached_property
    def designs(self) -> pd.DataFrame:
        return self.sets[self.sets["source"].isin(["training", "test"])]

    def count(self, source: str) -> int:
        return int((self.sets["source"] == source).sum())

    def columns(self, prefix: str) -> list[str]:
        return [f"{prefix}_{output.key}" for output in self.outputs]

    def values(self, sets: pd.DataFrame, kind: Values) -> Floats:
        """Predicted or simulated outputs of some of this run's sets: (sets, targets)."""
        return sets[self.columns(kind)].to_numpy()

    @cached_property
    def front(self) -> pd.DataFrame:
        """Every replication's front. `objective_<group>` is what the search minimised, and so
        comes from the predicted values."""
        front = self.sets[self.sets["source"] == "front"].drop(columns=["source", "origin"])
        objectives = np.empty((len(front), len(self.objectives)))
        for criterion in self.study.criteria:
            rows = (front["criterion"] == criterion).to_numpy()
            objectives[rows] = self.objectives.misfits(
                criterion, self.values(front, "predicted")[rows]
            )
        names = [f"objective_{objective.key}" for objective in self.objectives]
        return front.join(pd.DataFrame(objectives, front.index, names))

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
    def prior(self) -> JointPrior:
        return JointPrior.of(self.study.priors or {}, self.parameters, self.bounds)

    @property
    def has_untrusted_draws(self) -> bool:
        return self.sampling is not None and not self.sampling.trusted

    @cached_property
    def posterior(self) -> pd.DataFrame:
        """Equally weighted draws of the parameters. Unless they are trusted, a column says so."""
        return self.marked(self.sets.loc[self.sets["source"] == "draw", self.parameter_names])

    def marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table that rests on the draws, with a column `trusted` if they are not."""
        return table.assign(trusted=False) if self.has_untrusted_draws else table

    @property
    def posterior_label(self) -> str:
        return "Posterior (not trusted)" if self.has_untrusted_draws else "Posterior"

    @cached_property
    def explorable(self) -> pd.DataFrame:
        """The front, fits and draws, with an `objective_column` for each way of placing them.

        Squared error is always among them, as runs are compared by it.
        """
        table = self.sets[self.sets["source"].isin(["front", "fit", "draw"])]
        table = table.astype(dict.fromkeys(("source", "criterion", "origin"), "category"))
        columns = {
            objective_column(measure, kind, objective): column
            for measure in dict.fromkeys([CRITERIA[0], *self.study.criteria])
            for kind in VALUES
            for objective, column in zip(
                self.objectives,
                self.objectives.plottable_misfits(measure, self.values(table, kind)).T,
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
        """Each surrogate's settings (the paper's Table 3). Deviations are after the transform."""
        best = self.tuning[self.tuning["chosen"]].set_index("target")["validation_rmse"]
        return pd.DataFrame(
            {
                "target": output.key,
                "basis": process.basis,
                "kernel": (kernel := process.correlation.kernel),
                "alpha": process.correlation.mixture if kernel == "rational_quadratic" else np.nan,
                "transform": process.transform.kind,
                "pseudo_count": getattr(process.transform, "pseudo_count", np.nan),
                "signal_sd": np.sqrt(process.variance),
                "noise_sd": np.sqrt(process.noise),
                "validation_rmse": best.get(output.key, np.nan),
            }
            for output, process in zip(self.outputs, self.surrogates.processes, strict=True)
        )

    def closeness(self, criterion: Criterion, kind: Values) -> Closeness:
        return closeness(self.worst_errors(self.fronts[criterion], kind))

    @cached_property
    def surrogate_errors(self) -> pd.DataFrame:
        """The surrogates' errors on each design, overall and near each target."""
        designs = {name: self.sets[self.sets["source"] == name] for name in ("training", "test")}
        rows = []
        for output in self.outputs:
            for design, sets in designs.items():
                predicted, simulated = (sets[f"{kind}_{output.key}"].to_numpy() for kind in VALUES)
                errors = asdict(accuracy(predicted, simulated, output.target))
                rows.append({"target": output.key, "design": design} | errors)
        return pd.DataFrame(rows)
