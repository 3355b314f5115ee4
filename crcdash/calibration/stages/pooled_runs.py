"""Runs made elsewhere, pooled by set and split into designs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats, Ints
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.models.external.tables.runs import RunTables

MAX_TRAINING_SETS, _MAX_ADDED_SETS, _MAX_TEST_SETS = 5_000, 2_000, 1_000
_SHARE_HELD_OUT = 0.2


@dataclass(frozen=True)
class PooledRuns:
    """A row for each different set."""

    sets: Floats
    means: Floats
    runs: Ints
    was_asked_for: Flags
    deviations: Floats | None
    """Of one run, pooled over the sets that were repeated, if any were."""


def pooled(model: RunTables, fitted: Flags) -> PooledRuns:
    outputs = np.where(
        np.isnan(model.outputs[:, fitted]).any(axis=1, keepdims=True), np.nan, model.outputs
    )
    # A batch may ask for a set that was run before. Those runs chose it, so they are kept apart.
    rows, which = np.unique(
        np.column_stack([model.sets, model.batches > 0]), axis=0, return_inverse=True
    )
    sets, asked = rows[:, :-1], rows[:, -1] > 0
    by_set = pd.DataFrame(outputs).groupby(which)
    runs = by_set.count().to_numpy()[:, fitted].min(axis=1)
    # Noise near the targets is what verdicts depend on.
    repeated = (runs > 1) & (asked if (asked & (runs > 1)).any() else True)
    variances = by_set.var().to_numpy()[repeated]
    deviations = (
        np.sqrt(np.average(np.nan_to_num(variances), 0, runs[repeated] - 1))
        if len(variances)
        else None
    )
    return PooledRuns(sets, by_set.mean().to_numpy(), runs, asked, deviations)


def designs_from(plan: Plan, runs: PooledRuns) -> dict[str, SimulatedDesign]:
    order = np.random.default_rng(plan.study.settings.design_seed).permutation(len(runs.sets))
    asked, others = order[runs.was_asked_for[order]], order[~runs.was_asked_for[order]]
    if len(others) < len(order) / 10:
        asked, others = order[:0], order
    held_out = min(max(int(_SHARE_HELD_OUT * len(others)), 1), _MAX_TEST_SETS)
    rows = {
        "training": others[held_out:][:MAX_TRAINING_SETS],
        "test": others[:held_out],
        "added": asked[:_MAX_ADDED_SETS],
    }
    return {
        role: SimulatedDesign(runs.sets[r], runs.means[r]) for role, r in rows.items() if len(r)
    }
