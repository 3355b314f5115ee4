"""The calibration itself, the same for the dashboard, the command line and Python."""

from importlib.metadata import version

import pandas as pd

from crcdash.arrays import Floats
from crcdash.runs import result_tables as tables
from crcdash.runs.cache import ArrayCache
from crcdash.runs.context import Context
from crcdash.runs.jobs import Workers
from crcdash.runs.plan import Plan
from crcdash.runs.progress import ProgressSink, Tracker
from crcdash.runs.run import Run
from crcdash.runs.stages import (
    corrector,
    designs,
    engines,
    learning,
    searching,
    training,
    verifying,
)
from crcdash.runs.stages.corrector import Budget
from crcdash.runs.stages.designs import Design
from crcdash.runs.stages.engines import ExactEngine, NoisyEngine
from crcdash.search.space import Space

_SEARCHING_AGAIN = "Searching again"
_LIBRARIES = ("crcdash", "numpy", "scipy", "numba", "scikit-learn", "pymoo", "optuna")


def estimate_seconds(plan: Plan, cache: ArrayCache) -> dict[str, float]:
    """Rough processor seconds for each stage, leaving out whatever the cache holds."""
    train, test = Design(plan, "training"), Design(plan, "test")
    estimates = {
        designs.STAGE: train.seconds_left(cache) + test.seconds_left(cache),
        training.STAGE: training.seconds_left(train, cache),
        searching.STAGE: searching.seconds_left(plan),
    }
    if plan.study.settings.engine == "micro":
        estimates[learning.STAGE] = learning.seconds_left(plan)
        estimates[_SEARCHING_AGAIN] = searching.seconds_left(plan)
    return estimates | {
        engines.CHECKING: engines.seconds_left(plan),
        corrector.STAGE: verifying.seconds_left(plan),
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
    settings, estimates = plan.study.settings, estimate_seconds(plan, cache)
    context = Context(workers, Tracker(sink, estimates, workers.count), cache, checkpoints)
    kind = NoisyEngine if settings.engine == "micro" else ExactEngine
    engine = kind(context, plan, Budget(settings.simulation_budget))

    design = Design(plan, "training")
    train, test = designs.simulate_designs(context, design, Design(plan, "test"))
    simulated = {"training": train, "test": test}
    surrogates, tuning = training.train_surrogates(context, design, train)
    space = Space(plan.bounds, plan.simulator, surrogates, settings.training_sets)
    replications = searching.search_fronts(context, searching.STAGE, plan, space)
    if isinstance(engine, NoisyEngine):
        space, simulated["added"] = learning.refine(engine, space, train, replications)
        replications = searching.search_fronts(context, _SEARCHING_AGAIN, plan, space)

    def table(stage: str, labels: dict[str, object], sets: Floats, outputs: Floats) -> pd.DataFrame:
        model = space.surrogates
        predicted = context.map(stage, model.predict, model.seconds_a_set, sets)
        return tables.sets_table(plan, labels, sets, predicted, outputs)

    front = engine.simulate_front(space, replications)
    parts = [
        table(engines.CHECKING, {"source": k}, v.sets, v.outputs) for k, v in simulated.items()
    ]
    verified = verifying.verify(engine, space, replications, front, first_id=sum(map(len, parts)))
    parts.append(tables.front_table(plan, replications, front))
    parts.append(table(corrector.STAGE, verified.labels, verified.sets, verified.outputs))
    return Run(
        id=run_id,
        study=plan.study,
        parameters=plan.simulator.parameters,
        outputs=plan.outputs,
        sets=pd.concat(parts, ignore_index=True).rename_axis("id"),
        convergence=tables.convergence_table(replications),
        history=tables.history_table(plan, replications),
        tuning=tuning,
        comparison=tables.comparison_table(plan, replications),
        verification=verified.record,
        surrogates=space.surrogates,
        provenance={
            "versions": {library: version(library) for library in _LIBRARIES},
            "surrogates_were_cached": is_trained(estimates),
            "seconds": context.tracker.seconds_by_stage,
        },
    )
