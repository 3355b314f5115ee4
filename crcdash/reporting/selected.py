"""The sets of a run that a view shows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from crcdash.analysis import choosing
from crcdash.analysis.selection import Selection
from crcdash.arrays import Floats
from crcdash.calibration.run import Run, objective_column
from crcdash.study.criteria import Criterion
from crcdash.wording import counted, listed

Pool = Literal["all", "fits", "front", "posterior"]
POOLS: dict[Pool, str] = {
    "all": "All",
    "fits": "Verified fits",
    "front": "Front points",
    "posterior": "Posterior",
}
SOURCES: dict[Pool, str] = {"fits": "fit", "front": "front", "posterior": "draw"}


def summary_pool(run: Run) -> Pool:
    """What summaries of many sets show unless told otherwise."""
    return "all" if run.sampling else "fits" if len(run.fits) else "front"


def pools_of(run: Run) -> dict[Pool, str]:
    has = {"fits": len(run.fits), "posterior": run.sampling}
    labels = POOLS | {"posterior": run.posterior_label}
    return {pool: labels[pool] for pool in POOLS if has.get(pool, True)}


@dataclass(frozen=True)
class Selected:
    run: Run
    pool: Pool
    selection: Selection = field(default_factory=Selection)

    @cached_property
    def whole(self) -> pd.DataFrame:
        table = self.run.explorable
        if self.pool == "all":
            return table
        return table[table["source"] == SOURCES[self.pool]]

    @cached_property
    def sets(self) -> pd.DataFrame:
        return self.selection.of(self.whole)

    @property
    def is_partial(self) -> bool:
        return len(self.sets) < len(self.whole)

    def without_ids(self) -> Self:
        """Selected by every rule but the list of ids."""
        return replace(self, selection=replace(self.selection, ids=()))

    @property
    def in_words(self) -> str:
        counts, draw = self.whole["source"].value_counts(), "posterior draw"
        if self.run.has_untrusted_draws:
            draw = f"untrusted {draw}"
        kinds = {"fit": "verified fit", "front": "unverified front point", "draw": draw}
        parts = [counted(counts[s], kind) for s, kind in kinds.items() if counts.get(s)]
        whole = listed(parts or ["0 sets"])
        if self.is_partial:
            return f"{len(self.sets):,} selected of {whole}"
        return f"All {whole}" if len(self.whole) > 1 else whole

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Spearman's, between the free parameters. They are NaN with fewer than three sets."""
        ranks = self.sets[[p.name for p in self.run.free_parameters]].rank()
        return ranks.corr(min_periods=3)

    def simulated_objectives(self, measure: Criterion) -> pd.DataFrame:
        """Of the sets that were simulated."""
        table = self.sets[[objective_column(measure, "simulated", o) for o in self.run.objectives]]
        return table[np.isfinite(table.to_numpy()).all(axis=1)]

    def choices(self, measure: Criterion, weights: Floats) -> dict[str, int]:
        """Set ids, by the rule that picks them. Only simulated values count."""
        table = self.simulated_objectives(measure)
        if table.empty:
            return {}
        objectives = table.to_numpy()
        rows = {"Knee": choosing.knee(objectives)}
        for objective, column in zip(self.run.objectives, objectives.T, strict=True):
            name = objective.key if objective.label == objective.key else objective.label.lower()
            rows[f"Best for {name}"] = int(column.argmin())
        rows["Best under your weights"] = choosing.best_weighted(objectives, weights)
        return {rule: int(table.index[row]) for rule, row in rows.items()}
