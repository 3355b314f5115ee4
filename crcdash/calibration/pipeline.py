"""The calibration itself, the same for the dashboard, the command line and Python."""

from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import count
from pathlib import Path

import pandas as pd

from crcdash.analysis.fronts import evenly_thinned
from crcdash.arrays import Floats
from crcdash.calibration import result_tables as tables
from crcdash.calibration.backends.base import Backend
from crcdash.calibration.backends.exact import ExactBackend
from crcdash.calibration.backends.micro import MicroBackend
from crcdash.calibration.backends.offline import OfflineBackend
from crcdash.calibration.backends.program import ProgramBackend
from crcdash.calibration.backends.sampled import SampledBackend
from crcdash.calibration.estimates import estimate_seconds, is_trained
from crcdash.calibration.plan import Plan
from crcdash.calibration.run import Run
from crcdash.calibration.stages import designs, searching, training
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.uncertainty import UncertaintyAnalysis
from crcdash.compute.cache import ArrayCache
from crcdash.compute.context import Context
from crcdash.compute.jobs import Workers, WorkersLostError
from crcdash.compute.progress import ProgressSink, Stage, Tracker
from crcdash.errors import RunFailedError
from crcdash.models.external.processes.slots import end_session
from crcdash.models.external.program import Program
from crcdash.models.external.running.log import where_printed
from crcdash.models.external.running.runner import UnsoundResultsError
from crcdash.models.external.running.versions import Isolation
from crcdash.models.external.tables.runs import RunTables
from crcdash.models.simulator import ExactSimulator, Simulator
from crcdash.optimize.space import Space

_LIBRARIES = ("crcdash", "numpy", "scipy", "numba", "scikit-learn", "pymoo", "optuna")
_MAX_RESTARTS = 3
_MAX_ADDED_TO_SURROGATES = 300
"""More would slow the search, whose front is only a guide."""


def backend_for(plan: Plan, context: Context, restarted_as: Isolation | None = None) -> Backend:
    match plan.simulator:
        case ExactSimulator() as exact if plan.uses_exact_engine:
            return ExactBackend(plan, context, exact)
        case Simulator() as simulator:
            return MicroBackend(plan, context, simulator)
        case Program() as program:
            return ProgramBackend(plan, context, program, restarted_as)
        case RunTables() as runs:
            return OfflineBackend(plan, context, runs)
    raise TypeError(plan.simulator)


def run_pipeline(
    run_id: str,
    plan: Plan,
    workers: Workers,
    sink: ProgressSink,
    cache: ArrayCache,
    checkpoints: ArrayCache,
    model_log: Path | None = None,
) -> Run:
    """The result depends on the plan alone: not on the cache, any interruption, or the workers,
    unless there are so many that they set the size of a round."""
    estimates, isolation = estimate_seconds(plan, cache), None
    tracker = Tracker(sink, estimates, workers.count)
    if not checkpoints.is_empty:
        tracker.revise(estimates, "Carrying on from where this study was interrupted.")
    for restarts in count():
        context = Context(workers, tracker, cache, checkpoints, model_log)
        try:
            run = _attempt(run_id, backend_for(plan, context, isolation))
            break
        except UnsoundResultsError as error:
            if restarts == _MAX_RESTARTS:
                raise RunFailedError(f"{error}, even after starting again.") from None
            isolation = error.isolation
            tracker.revise(estimates, f"{error}, so the run is starting again.")
        except RunFailedError as error:
            if model_log and model_log.exists() and not isinstance(error, WorkersLostError):
                error.args = (f"{error}\n{where_printed(model_log)}",)
            raise
    provenance = {
        "versions": {library: version(library) for library in _LIBRARIES},
        "surrogates_were_cached": is_trained(estimates),
        "seconds": tracker.seconds_by_stage,
    }
    if model_log and model_log.exists():
        provenance["model_log"] = str(model_log)
    return replace(run, provenance=provenance)


def _attempt(run_id: str, backend: Backend) -> Run:
    context = backend.context
    try:
        run = _calibrate(run_id, backend, context)
        if backend.plan.study.wants_sensitivity:
            run = _with_sensitivity(run, backend)
        return run
    finally:
        context.workers.everywhere(end_session, context.session)


def _with_sensitivity(run: Run, backend: Backend) -> Run:
    analysis = UncertaintyAnalysis(run)
    sobol = analysis.sobol_table(partial(backend.context.map, Stage.SENSITIVITY))
    run = replace(run, sobol=sobol)
    if not isinstance(backend, SampledBackend) or not backend.allocation.directions:
        return run
    tried = analysis.tried_on(backend.simulate_paths, backend.allocation.directions)
    record = run.verification.model_copy(update={"simulations": backend.budget.spent})
    return replace(run, flat_directions=tried, verification=record)


def _calibrate(run_id: str, backend: Backend, context: Context) -> Run:
    plan, simulated = backend.plan, backend.designs
    designs.check_units(plan, simulated)
    learnt = SimulatedDesign.to_learn_from(simulated)
    surrogates, tuning = training.train_surrogates(context, plan, learnt)
    space = Space(plan.bounds, surrogates, len(simulated["training"].sets))
    posterior = backend.posterior(space) if plan.study.posterior else None
    if added := backend.refine(space):
        simulated = simulated | {"added": added}
        taught = (
            evenly_thinned(each, _MAX_ADDED_TO_SURROGATES) for each in (added.sets, added.outputs)
        )
        space = training.updated(context, space, learnt.outputs, SimulatedDesign(*taught))
    replications = searching.search_fronts(context, plan, space)

    def table(
        stage: Stage, labels: dict[str, object], sets: Floats, outputs: Floats
    ) -> pd.DataFrame:
        model = space.surrogates
        predicted = context.map(stage, model.predict, model.cost, sets) if len(sets) else outputs
        return tables.sets_table(plan, labels, sets, predicted, outputs)

    front = backend.simulate_front(replications)
    parts = [table(Stage.FRONT, {"source": k}, v.sets, v.outputs) for k, v in simulated.items()]
    verified = backend.verify(space, replications, front, sum(map(len, parts)), posterior)
    parts.append(tables.front_table(plan, replications, front))
    parts.append(table(Stage.VERIFYING, verified.labels, verified.sets, verified.outputs))
    if posterior:
        parts.append(table(Stage.VERIFYING, {"source": "draw"}, posterior.sets, posterior.outputs))
        if posterior.predicted is not None:
            parts[-1][[f"predicted_{o.key}" for o in plan.outputs if o.group]] = posterior.predicted
    return Run(
        id=run_id,
        study=plan.study,
        parameters=plan.simulator.parameters,
        outputs=plan.outputs,
        sets=pd.concat(filter(len, parts), ignore_index=True).rename_axis("id"),
        convergence=tables.convergence_table(replications),
        history=tables.history_table(plan, replications),
        tuning=tuning,
        comparison=tables.comparison_table(plan, replications),
        verification=verified.record,
        surrogates=space.surrogates,
        provenance={},
        failures=tables.failures_table(plan, backend.failures),
        next_batch=verified.next_batch,
        sampling=posterior.record if posterior else None,
    )
