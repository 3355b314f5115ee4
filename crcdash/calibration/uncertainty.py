"""What a run's targets can and cannot tell. It is worked out from the run, when first needed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import cast

import numpy as np
import pandas as pd

from crcdash.analysis import identifiability, sensitivity
from crcdash.analysis.fronts import evenly_thinned
from crcdash.arrays import Flags, Floats
from crcdash.calibration.run import Run
from crcdash.compute.cost import Cost
from crcdash.errors import InputError
from crcdash.models.simulator import ExactSimulator
from crcdash.surrogates.design import latin_hypercube

_BASE_POINTS = 2 ** np.arange(8, 15)
# Each is about two seconds' work on one core.
_MAX_EXACT_CHUNKS, _MAX_SURROGATE_PAIRS = 4, 800_000_000
_MAX_INDEX_WORK = 1_500_000
_MIN_JACOBIAN_POINTS = 12
# Shares of the steepest slope that are rounding on an exact engine, and error on surrogates.
_FLAT_EXACTLY, _FLAT_ON_SURROGATES = 1e-7, 0.02


@dataclass(frozen=True)
class UncertaintyAnalysis:
    run: Run

    @cached_property
    def _exact(self) -> ExactSimulator | None:
        return self._simulator if self.run.verification.engine == "exact" else None

    @property
    def _simulator(self) -> ExactSimulator:
        return cast(ExactSimulator, self.run.model.instance(self.run.study, self.run.parameters))

    @property
    def source(self) -> str:
        return "the exact engine" if self._exact else "the surrogates"

    @property
    def _outputs(self) -> Callable[[Floats], Floats]:
        return self._exact.expected if self._exact else self.run.surrogates.predict

    def _of_quantiles(self, shares: Floats) -> Floats:
        return self._outputs(self.run.prior.sets(shares))

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """Sobol indices over the priors, by `parameter` and `target`."""
        return (
            self.run.sobol
            if len(self.run.sobol)
            else self.sobol_table(lambda work, _, sets: work(sets))
        )

    def sobol_table(
        self, spread: Callable[[Callable[[Floats], Floats], Cost, Floats], Floats]
    ) -> pd.DataFrame:
        """`spread` calls a function, of a known cost a set, on many sets."""
        run, free = self.run, len(self.run.free_parameters)
        if self._exact:
            cost = self._exact.exact_cost
            affordable = _MAX_EXACT_CHUNKS * cost.sets_per_chunk
        else:
            cost = run.surrogates.cost
            affordable = _MAX_SURROGATE_PAIRS // run.surrogates.pairs_per_set
        most = min(affordable, _MAX_INDEX_WORK / len(run.outputs)) / (free + 2)
        points = int(_BASE_POINTS[np.abs(np.log(_BASE_POINTS / most)).argmin()])
        indices = sensitivity.sobol_indices(
            lambda shares: spread(self._outputs, cost, run.prior.sets(shares)), free, points
        )
        names = product((p.name for p in run.free_parameters), (o.key for o in run.outputs))
        figures = {name: values.ravel() for name, values in vars(indices).items()}
        return pd.DataFrame(names, columns=["parameter", "target"]).assign(**figures)

    @lru_cache(32)  # noqa: B019  (insights are few, and kept anyway)
    def effect(self, free_index: int) -> tuple[Floats, Floats]:
        """A free parameter's values, and the outputs (backgrounds, values, outputs) along them."""
        free = len(self.run.free_parameters)
        shares, outputs = sensitivity.effect_curves(self._of_quantiles, free, free_index)
        return self.run.prior.sets(np.tile(shares[:, None], free))[:, self.run.bounds.free][
            :, free_index
        ], outputs

    def _jacobians(self, sets: Floats, in_logs: Flags) -> tuple[Floats, Floats]:
        """Of the fitted targets, by each free parameter or its logarithm; and each one's range."""
        bounds, free = self.run.bounds, self.run.bounds.free

        def scaled(values: Floats) -> Floats:
            return np.log(values[..., free], out=values[..., free], where=in_logs)

        def evaluate(coordinates: Floats) -> Floats:
            moved = np.tile(bounds.low, (len(coordinates), 1))
            moved[:, free] = np.where(in_logs, np.exp(coordinates * in_logs), coordinates)
            return self._outputs(np.clip(moved, bounds.low, bounds.high))[
                :, self.run.objectives.fitted
            ]

        ranges = scaled(bounds.high) - scaled(bounds.low)
        inside = bounds.from_free(np.clip(bounds.to_free(sets), 0.01, 0.99))
        return identifiability.jacobians_at(evaluate, scaled(inside), 1e-5 * ranges), ranges

    @cached_property
    def _best_sets(self) -> pd.DataFrame:
        run = self.run
        best = run.posterior if len(run.posterior) else run.fits if len(run.fits) else run.front
        return best[run.parameter_names]

    @cached_property
    def flat(self) -> tuple[identifiability.FlatDirections, Flags]:
        """Sums are flat in the parameters and products in their logarithms, so both are tried."""
        run, free = self.run, len(self.run.free_parameters)
        sets = run.prior.sets(
            0.1
            + 0.8
            * latin_hypercube(
                max(_MIN_JACOBIAN_POINTS, 2 * free // int(run.objectives.fitted.sum())),
                free,
                np.random.default_rng(1),
            )
        )
        threshold = _FLAT_EXACTLY if self._exact else _FLAT_ON_SURROGATES
        options = [run.bounds.low[run.bounds.free] > 0, np.zeros(free, bool)]
        found = [
            (identifiability.flat_directions(*self._jacobians(sets, each), threshold), each)
            for each in options
        ]
        return max(found, key=lambda tried: len(tried[0].directions))

    @property
    def inseparable(self) -> list[str]:
        flat, in_logs = self.flat
        names = [parameter.name for parameter in self.run.free_parameters]
        return [
            identifiability.in_words(direction, names, in_logs) for direction in flat.directions
        ]

    @cached_property
    def _weighted_jacobian(self) -> Floats:
        """At the most central of the best sets, with each target in units of its limits."""
        run, genes = self.run, self.run.bounds.to_free(self._best_sets.to_numpy())
        central = np.linalg.norm(genes - np.median(genes, axis=0), axis=1).argmin()
        jacobians, ranges = self._jacobians(
            self._best_sets.to_numpy()[[central]], run.bounds.log[run.bounds.free]
        )
        limits = [run.verification.limits[output.key] for output in run.outputs if output.group]
        return jacobians[0] * ranges / np.array([[each.high - each.low] for each in limits])

    @property
    def collinearity_index(self) -> float:
        return identifiability.collinearity_index(self._weighted_jacobian)

    @property
    def collinear_pairs(self) -> pd.DataFrame:
        names = [parameter.name for parameter in self.run.free_parameters]
        pairs = identifiability.most_collinear_pairs(self._weighted_jacobian, 8)
        return pd.DataFrame(
            [(names[a], names[b], index) for a, b, index in pairs],
            columns=["first", "second", "index"],
        )

    @cached_property
    def narrowing(self) -> pd.DataFrame:
        """Each free parameter's posterior, and the share of its prior's deviation that is gone."""
        run, names = self.run, [parameter.name for parameter in self.run.free_parameters]
        draws, before = (
            run.posterior[names],
            run.prior.evenly_spread(2_000)[:, run.bounds.free].std(axis=0),
        )
        columns = {
            "mean": draws.mean(),
            "sd": draws.std(),
            "low_95": draws.quantile(0.025),
            "high_95": draws.quantile(0.975),
        }
        r_hats = run.sampling.r_hats if run.sampling else {}
        table = pd.DataFrame(columns).assign(
            prior_sd=before, narrowed=1 - draws.std() / before, r_hat=pd.Series(r_hats)
        )
        return table.reset_index(names="parameter")

    @cached_property
    def further_targets(self) -> pd.DataFrame:
        """What each target of the model's survey would add, best first.

        It takes the posterior as normal. A measurement then narrows it along one direction only.
        """
        run, survey = self.run, self.run.model.survey
        if survey is None:
            raise InputError({"model": f"{run.model.title} names no further targets"})
        targets = survey.targets
        sets = evenly_thinned(run.posterior[run.parameter_names].to_numpy(), 400)
        values = replace(self._simulator, targets=targets).expected(sets)
        free = sets[:, run.bounds.free]
        errors = survey.standard_errors(values)
        explained = values.var(axis=0) / (values.var(axis=0) + errors**2)
        correlations = np.corrcoef(values, free, rowvar=False)[: len(targets), len(targets) :]
        by_parameter = 1 - np.sqrt(1 - explained[:, None] * correlations**2)
        table = pd.DataFrame(
            {
                "target": [target.key for target in targets],
                "label": list(map(run.model.label_of, targets)),
                "expected": values.mean(axis=0),
                "posterior_sd": values.std(axis=0),
                "survey_se": errors,
                "narrows_by": 1 - np.sqrt(1 - explained),
                "most_helped": [run.free_parameters[i].name for i in by_parameter.argmax(axis=1)],
                "helped_by": by_parameter.max(axis=1),
            }
        )
        if "converged" in run.posterior:
            table["converged"] = False
        return table.sort_values("narrows_by", ascending=False, ignore_index=True)


@lru_cache(4)
def analysis_of(run: Run) -> UncertaintyAnalysis:
    return UncertaintyAnalysis(run)
