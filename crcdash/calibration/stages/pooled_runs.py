"""Runs made elsewhere, pooled by set and split into designs."""

import numpy as np
import pandas as pd

from crcdash.calibration.plan import Plan
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.models.external.tables.runs import RunTables

MAX_TRAINING_SETS, _MAX_ADDED_SETS, _MAX_TEST_SETS = 5_000, 2_000, 1_000
_SHARE_HELD_OUT = 0.2


def designs_from(plan: Plan, model: RunTables) -> dict[str, SimulatedDesign]:
    """A row for each different set, with the mean of its runs."""
    lacks_any = np.isnan(model.outputs[:, plan.objectives.fitted]).any(axis=1, keepdims=True)
    rows, which = np.unique(
        np.column_stack([model.sets, model.batches > 0]), axis=0, return_inverse=True
    )
    means = (
        pd.DataFrame(np.where(lacks_any, np.nan, model.outputs)).groupby(which).mean().to_numpy()
    )
    sets, was_asked_for = rows[:, :-1], rows[:, -1] > 0
    order = np.random.default_rng(plan.study.settings.design_seed).permutation(len(sets))
    asked, others = order[was_asked_for[order]], order[~was_asked_for[order]]
    if len(others) < len(order) / 10:
        asked, others = order[:0], order
    held_out = min(max(int(_SHARE_HELD_OUT * len(others)), 1), _MAX_TEST_SETS)
    roles = {
        "training": others[held_out:][:MAX_TRAINING_SETS],
        "test": others[:held_out],
        "added": asked[:_MAX_ADDED_SETS],
    }
    return {role: SimulatedDesign(sets[r], means[r]) for role, r in roles.items() if len(r)}
