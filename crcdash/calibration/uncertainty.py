"""What a run's targets can and cannot tell. It is worked out from the run, when first needed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import cast

import numpy as np
import pandas as pd

from crcdash.analysis import constrained_sensitivity, identifiability, sensitivity
from crcdash.analysis.fronts import evenly_thinned
from crcdash.arrays import Flags, Floats
from crcdash.calibration.run import Run
from crcdash.compute.cost import Cost
from crcdash.errors import InputError
from crcdash.models.simulator import ExactSimulator
from crcdash.surrogates.design import latin_hypercube
from crcdash.surrogates.failure_region import where_it_runs

_BASE_POINTS = 2 ** np.arange(8, 15)
# Each is about two seconds' work on one core.
_MAX_EXACT_CHUNKS, _MAX_SURROGATE_PAIRS = 4, 800_000_000
_MAX_INDEX_WORK = 1_500_000
# Below this, rejection sampling finds too few points: 20, in the smallest Sobol sample.
_MIN_SHARE_THAT_RUNS = 0.01
_MIN_JACOBIAN_POINTS = 12
# Shares of the steepest slope that are rounding on an exact engine, and error on surrogates.
_FLAT_EXACTLY, _FLAT_ON_SURROGATES = 1e-7, 0.02
_MAX_FLAT_CHANGE = 0.025
"""Of the width of a target's limits. For a 95% interval it is a tenth of a standard error."""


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
    def _region(self) -> Callable[[Floats], Flags] | None:
        return where_it_runs(self.run.surrogates)

    def _runs(self, shares: Floats) -> Flags:
        sets = self.run.prior.sets(shares)
        return self._region(sets) if self._region else np.ones(len(sets), bool)

    @cached_property
    def share_that_runs(self) -> float:
        """Of the priors. Failures that strike anywhere alike take nothing from it."""
        if self._region is None:
            return 1.0
        return constrained_sensitivity.share_that_runs(self._runs, len(self.run.free_parameters))

    @property
    def is_restricted(self) -> bool:
        """Whether indices and effect curves leave out a part of the priors."""
        return _MIN_SHARE_THAT_RUNS <= self.share_that_runs < 1

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """Sobol indices over the priors where the model runs, by `parameter` and `target`."""
        stored = self.run.sobol
        # Older runs stored indices over the whole of the priors, failures or not.
        if len(stored) and ("share_of_priors" in stored or not self.is_restricted):
            return stored
        return self.sobol_table(lambda work, _, sets: work(sets))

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

        def evaluate(shares: Floats) -> Floats:
            return spread(self._outputs, cost, run.prior.sets(shares))

        if self.is_restricted:
            indices = constrained_sensitivity.sobol_indices(evaluate, self._runs, free, points)
        else:
            indices = sensitivity.sobol_indices(evaluate, free, points)
        names = product((p.name for p in run.free_parameters), (o.key for o in run.outputs))
        figures = {name: values.ravel() for name, values in vars(indices).items()}
        table = pd.DataFrame(names, columns=["parameter", "target"]).assign(**figures)
        return table.assign(share_of_priors=self.share_that_runs) if self.is_restricted else table

    @lru_cache(32)  # noqa: B019  (analyses are few, and kept anyway)
    def effect(self, free_index: int) -> tuple[Floats, Floats]:
        """A free parameter's values, and the outputs (backgrounds, values, outputs) along them.

        Outputs are NaN at values where the model fails.
        """
        free = len(self.run.free_parameters)
        shares, outputs = (
            constrained_sensitivity.effect_curves(self._of_quantiles, self._runs, free, free_index)
            if self.is_restricted
            else sensitivity.effect_curves(self._of_quantiles, free, free_index)
        )
        return self.run.prior.sets(np.tile(shares[:, None], free))[:, self.run.bounds.free][
            :, free_index
        ], outputs

    def _scaled(self, sets: Floats, in_logs: Flags) -> Floats:
        """The free parameters, or their logarithms."""
        values = sets[..., self.run.bounds.free]
        return np.log(values, out=values, where=in_logs)

    def _unscaled(self, coordinates: Floats, in_logs: Flags) -> Floats:
        bounds = self.run.bounds
        sets = np.tile(bounds.low, (len(coordinates), 1))
        sets[:, bounds.free] = np.where(in_logs, np.exp(coordinates * in_logs), coordinates)
        return np.clip(sets, bounds.low, bounds.high)

    def _jacobians(self, sets: Floats, in_logs: Flags) -> tuple[Floats, Floats]:
        """Of the fitted targets, by each free parameter or its logarithm; and each one's range."""
        bounds = self.run.bounds

        def evaluate(coordinates: Floats) -> Floats:
            outputs = self._outputs(self._unscaled(coordinates, in_logs))
            return outputs[:, self.run.objectives.fitted]

        ranges = self._scaled(bounds.high, in_logs) - self._scaled(bounds.low, in_logs)
        inside = self._scaled(bounds.from_free(np.clip(bounds.to_free(sets), 0.01, 0.99)), in_logs)
        return identifiability.jacobians_at(evaluate, inside, 1e-5 * ranges), ranges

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

    def tried_on(
        self, simulate: Callable[[Floats], Floats], most: int | None = None
    ) -> pd.DataFrame:
        """The `claim` about each flat direction, and the largest `change` of a target along it.

        `simulate` takes (paths, sets, parameters). The paths start from central best sets.
        """
        run, (flat, in_logs) = self.run, self.flat
        bounds, names = run.bounds, [parameter.name for parameter in run.free_parameters]
        genes = bounds.to_free(self._best_sets.to_numpy())
        central = np.argsort(np.abs(genes - 0.5).max(axis=1), kind="stable")
        starts = bounds.from_free(np.clip(genes[central[: identifiability.PATHS]], 0.1, 0.9))
        low, high = (self._scaled(end, in_logs) for end in (bounds.low, bounds.high))
        rows = []
        for direction in flat.directions[:most]:
            paths = [
                self._unscaled(identifiability.path_along(direction, start, low, high), in_logs)
                for start in self._scaled(starts, in_logs)
            ]
            outputs = simulate(np.array(paths))[..., run.objectives.fitted]
            change = (np.ptp(outputs, axis=1) / self._widths).max()
            rows.append((identifiability.in_words(direction, names, in_logs), change))
        return pd.DataFrame(rows, columns=["claim", "change"]).astype(
            {"claim": str, "change": float}
        )

    @cached_property
    def inseparable(self) -> list[str] | None:
        """The claims that held on the simulator, or None if it was not asked."""
        tried = self.run.flat_directions
        if exact := self._exact:
            tried = self.tried_on(lambda paths: np.array(list(map(exact.expected, paths))))
        if "claim" not in tried:
            return None
        return tried.loc[tried["change"] <= _MAX_FLAT_CHANGE, "claim"].tolist()

    @cached_property
    def _widths(self) -> Floats:
        """Of the fitted targets' limits."""
        limits = [self.run.verification.limits[o.key] for o in self.run.outputs if o.group]
        return np.array([each.high - each.low for each in limits])

    @cached_property
    def _weighted_jacobian(self) -> Floats:
        """At the most central of the best sets, with each target in units of its limits."""
        run, genes = self.run, self.run.bounds.to_free(self._best_sets.to_numpy())
        central = np.linalg.norm(genes - np.median(genes, axis=0), axis=1).argmin()
        jacobians, ranges = self._jacobians(
            self._best_sets.to_numpy()[[central]], run.bounds.log[run.bounds.free]
        )
        return jacobians[0] * ranges / self._widths[:, None]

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
        return run.marked(table.sort_values("narrows_by", ascending=False, ignore_index=True))


@lru_cache(4)
def analysis_of(run: Run) -> UncertaintyAnalysis:
    return UncertaintyAnalysis(run)
