"""From the stages' arrays to the tables of a `Run`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crcdash.analysis import comparison
from crcdash.arrays import Floats
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages.searching import Replication, front_outputs


def sets_table(
    plan: Plan, labels: dict[str, object], sets: Floats, predicted: Floats, simulated: Floats
) -> pd.DataFrame:
    names = [parameter.name for parameter in plan.simulator.parameters]
    return pd.DataFrame(
        {"source": "", "criterion": "", "replication": 0, "origin": ""}
        | labels
        | dict(zip(names, sets.T, strict=True))
        | _by_target(plan, "predicted", predicted)
        | _by_target(plan, "simulated", simulated)
    )


def front_table(plan: Plan, replications: Sequence[Replication], simulated: Floats) -> pd.DataFrame:
    sizes = [len(replication.front_sets) for replication in replications]
    labels: dict[str, object] = {
        "source": "front",
        "criterion": np.repeat([replication.criterion for replication in replications], sizes),
        "replication": np.repeat([replication.number for replication in replications], sizes),
    }
    sets = np.vstack([replication.front_sets for replication in replications])
    return sets_table(plan, labels, sets, front_outputs(replications), simulated)


def convergence_table(replications: Sequence[Replication]) -> pd.DataFrame:
    return _stacked(
        replications,
        [
            {
                "generation": np.arange(replication.search.generation + 1),
                "spread": replication.search.spreads,
                "hypervolume": replication.search.hypervolumes,
                "front_size": replication.search.front_sizes,
            }
            for replication in replications
        ],
    )


def history_table(plan: Plan, replications: Sequence[Replication]) -> pd.DataFrame:
    return _stacked(
        replications,
        [
            {"generation": replication.history[:, 0].astype(int)}
            | _by_target(plan, "predicted", replication.history[:, 1:])
            for replication in replications
        ],
    )


def comparison_table(plan: Plan, replications: Sequence[Replication]) -> pd.DataFrame:
    """It has rows only where two criteria were searched."""
    names = []
    rows: Floats = np.empty((0, len(comparison.COLUMNS)))
    if len(plan.study.criteria) == 2:
        genes = [replication.search.front_genes for replication in replications]
        rows = comparison.compare(genes[: len(genes) // 2], genes[len(genes) // 2 :])
        names = ["all", *plan.free_names]
    return pd.DataFrame(
        {"parameter": np.array(names, str)} | dict(zip(comparison.COLUMNS, rows.T, strict=True))
    )


def failures_table(plan: Plan, failures: Sequence[tuple[Floats, str]]) -> pd.DataFrame:
    names = [parameter.name for parameter in plan.simulator.parameters]
    sets = np.reshape([values for values, _ in failures], (-1, len(names)))
    return pd.DataFrame(sets, columns=names).assign(
        reason=np.array([why for _, why in failures], str)
    )


def _by_target(plan: Plan, prefix: str, values: Floats) -> dict[str, Floats]:
    return {f"{prefix}_{o.key}": column for o, column in zip(plan.outputs, values.T, strict=True)}


def _stacked(replications: Sequence[Replication], columns: Sequence[dict]) -> pd.DataFrame:
    frames = [
        pd.DataFrame({"criterion": replication.criterion, "replication": replication.number} | own)
        for replication, own in zip(replications, columns, strict=True)
    ]
    return pd.concat(frames, ignore_index=True)
