"""The calibration itself, the same for the dashboard, the command line and Python."""

from importlib.metadata import version

import numpy as np
import pandas as pd

from crcdash.runs import designs, searching, training
from crcdash.runs.cache import ArrayCache
from crcdash.runs.context import Context
from crcdash.runs.designs import Design
from crcdash.runs.jobs import Workers
from crcdash.runs.plan import Plan
from crcdash.runs.progress import ProgressSink, Tracker
from crcdash.runs.result_tables import convergence_table, front_table, history_table, sets_table
from crcdash.runs.run import Run

CHECKING = "Checking on the simulator"
_LIBRARIES = ("crcdash", "numpy", "scipy", "numba", "scikit-learn", "pymoo")


def estimate_seconds(plan: Plan, cache: ArrayCache) -> dict[str, float]:
    """Rough processor seconds for each stage, leaving out whatever the cache holds."""
    train, test = Design(plan, "training"), Design(plan, "test")
    settings = plan.study.settings
    front_points = settings.population * settings.replications * len(plan.study.criteria)
    return {
        designs.STAGE: train.seconds_left(cache) + test.seconds_left(cache),
        training.STAGE: training.seconds_left(train, cache),
        searching.STAGE: searching.seconds_left(plan),
        CHECKING: front_points * plan.simulator.exact_seconds_a_set,
    }


def is_trained(estimates: dict[str, float]) -> bool:
    """Whether the cache holds every simulation and surrogate that a study needs."""
    return not (estimates[designs.STAGE] or estimates[training.STAGE])


def run_pipeline(
    run_id: str,
    plan: Plan,
    workers: Workers,
    sink: ProgressSink,
    cache: ArrayCache,
    checkpoints: ArrayCache,
) -> Run:
    """The result depends on the plan alone: not on the workers, the cache or any interruption."""
    estimates = estimate_seconds(plan, cache)
    context = Context(workers, Tracker(sink, estimates, workers.count), cache, checkpoints)
    design = Design(plan, "training")
    train, test = designs.simulate_designs(context, design, Design(plan, "test"))
    surrogates = training.train_surrogates(context, design, train)
    replications = searching.search_fronts(context, plan, surrogates)

    front = np.vstack([replication.front_sets for replication in replications])
    simulated = context.map(
        CHECKING, plan.simulator.exact, plan.simulator.exact_seconds_a_set, front
    )
    sets = [
        sets_table(
            plan,
            {"source": source},
            part.sets,
            context.map(CHECKING, surrogates.predict, surrogates.seconds_a_set, part.sets),
            part.outputs,
        )
        for source, part in (("training", train), ("test", test))
    ]
    sets.append(front_table(plan, replications, simulated))
    return Run(
        id=run_id,
        study=plan.study,
        parameters=plan.simulator.parameters,
        outputs=plan.outputs,
        sets=pd.concat(sets, ignore_index=True).rename_axis("id"),
        convergence=convergence_table(replications),
        history=history_table(plan, replications),
        surrogates=surrogates,
        provenance={
            "versions": {library: version(library) for library in _LIBRARIES},
            "surrogates_were_cached": is_trained(estimates),
            "seconds": context.tracker.seconds_by_stage,
        },
    )
