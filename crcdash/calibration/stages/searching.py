"""Replications of the search on the surrogates."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial

import numpy as np

import crcdash.optimize
from crcdash.analysis.fronts import evenly_thinned
from crcdash.arrays import Arrays, Floats
from crcdash.calibration.plan import Plan
from crcdash.compute.context import Context, resumable
from crcdash.compute.jobs import CHUNK_SECONDS, Job
from crcdash.compute.progress import Stage
from crcdash.fingerprint import code_version, fingerprint
from crcdash.optimize.nsga2 import Search, first_generation, next_generation
from crcdash.optimize.problem import CalibrationProblem
from crcdash.optimize.space import Space
from crcdash.study.criteria import CRITERIA, Criterion
from crcdash.study.settings import Settings
from crcdash.surrogates.ensemble import SECONDS_PER_PAIR

_PREVIEW_POINTS = 400
_SNAPSHOTS = 20
_MEMBERS_PER_SNAPSHOT = 60
_MIN_CHUNKS = 10


@dataclass(frozen=True)
class Replication:
    """One finished search."""

    criterion: Criterion
    number: int
    front_sets: Floats
    search: Search
    history: Floats
    """Thinned snapshots of the population: rows of a generation and then predicted outputs."""


def front_genes(replications: Sequence[Replication]) -> Floats:
    return np.vstack([replication.search.front_genes for replication in replications])


def front_outputs(replications: Sequence[Replication]) -> Floats:
    return np.vstack([replication.search.front_outputs for replication in replications])


def seconds_per_generation(plan: Plan, training_sets: int) -> float:
    settings = plan.study.settings
    per_member = SECONDS_PER_PAIR * training_sets * len(plan.simulator.targets) + 5e-6
    return 3e-3 + settings.population * per_member


def seconds_left(plan: Plan, training_sets: int) -> float:
    settings = plan.study.settings
    searches = len(plan.study.criteria) * settings.replications
    return searches * settings.generations * seconds_per_generation(plan, training_sets)


def search_fronts(context: Context, plan: Plan, space: Space) -> list[Replication]:
    numbers = range(1, plan.study.settings.replications + 1)
    fronts_so_far: dict[str, dict[int, Floats]] = {name: {} for name in plan.study.criteria}

    def job(criterion: Criterion, number: int) -> Job[Replication]:
        settings, cost = plan.study.settings, seconds_per_generation(plan, space.design_size)
        steps = max(min(int(CHUNK_SECONDS / cost), settings.generations // _MIN_CHUNKS), 1)
        problem = CalibrationProblem(space, plan.objectives, criterion)
        seed = (plan.study.seed, CRITERIA.index(criterion), number)
        key = fingerprint(seed, code_version(crcdash.optimize), space.surrogates.digest)

        def is_finished(state: Arrays) -> bool:
            return _search_in(state).is_finished(settings.generations)

        def preview(state: Arrays) -> None:
            fronts = fronts_so_far[criterion]
            fronts[number] = evenly_thinned(state["front_outputs"], _PREVIEW_POINTS // len(numbers))
            context.tracker.preview[criterion] = np.vstack(list(fronts.values())).tolist()

        advance = partial(_advance, problem, settings, seed, steps)
        state = yield from resumable(
            context.checkpoints, key, advance, steps * cost, is_finished, preview
        )
        search = _search_in(state)
        sets = space.bounds.from_free(search.front_genes)
        return Replication(criterion, number, sets, search, state["history"])

    return context.run(
        Stage.SEARCH, [job(c, number) for c in plan.study.criteria for number in numbers]
    )


def _search_in(state: Arrays) -> Search:
    return Search(**{field.name: state[field.name] for field in fields(Search)})


def _advance(
    problem: CalibrationProblem,
    settings: Settings,
    seed: tuple[int, ...],
    steps: int,
    state: Arrays | None,
) -> Arrays:
    if state is None:
        genes = problem.space.design_genes(settings.population, np.random.default_rng([*seed, 0]))
        search = first_generation(problem, genes)
        history = [_snapshot(search)]
    else:
        search, history = _search_in(state), [state["history"]]
    remembered = np.geomspace(1, settings.generations, _SNAPSHOTS).round()
    for _ in range(steps):
        search = next_generation(problem, search, seed)
        finished = search.is_finished(settings.generations)
        if finished or search.generation in remembered:
            history.append(_snapshot(search))
        if finished:
            break
    return vars(search) | {"history": np.vstack(history)}


def _snapshot(search: Search) -> Floats:
    outputs = evenly_thinned(search.outputs, _MEMBERS_PER_SNAPSHOT)
    return np.column_stack([np.full(len(outputs), search.generation), outputs])
