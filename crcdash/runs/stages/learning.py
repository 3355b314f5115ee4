"""Active learning, for a model with no exact engine: more simulations where they help most."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from crcdash.arrays import Floats
from crcdash.runs.jobs import Chunk, single
from crcdash.runs.plan import Plan
from crcdash.runs.stages.designs import SimulatedDesign
from crcdash.runs.stages.engines import ADDED_SETS, NoisyEngine
from crcdash.runs.stages.searching import Replication
from crcdash.runs.stages.starts import diverse_front, nearest_of_design
from crcdash.runs.stages.training import seconds_to_condition
from crcdash.search.space import Space
from crcdash.surrogate.fit import conditioned, latent_deviation

STAGE = "Refining surrogates"
_MOST_ADDED_SETS = 400
_CANDIDATES_A_CHOICE = 3


def _added_sets(plan: Plan) -> int:
    return min(_MOST_ADDED_SETS, plan.study.settings.simulation_budget // 10)


def seconds_left(plan: Plan) -> float:
    conditioning = 2 * len(plan.outputs) * seconds_to_condition(plan.study.settings.training_sets)
    return _added_sets(plan) * plan.seconds_a_check + conditioning


def refine(
    engine: NoisyEngine,
    space: Space,
    training: SimulatedDesign,
    replications: Sequence[Replication],
) -> tuple[Space, SimulatedDesign]:
    """Simulate sets on the front, and sets that the surrogates put on the targets but are least
    sure of. Gives the surrogates conditioned on those too, and the sets that were added."""
    plan, old = engine.plan, space.surrogates
    on_front, _ = diverse_front(replications, plan.aim, _added_sets(plan) // 2)
    wanted = _added_sets(plan) - len(on_front)
    considered = _CANDIDATES_A_CHOICE * wanted
    design = nearest_of_design(space, plan.aim, 3 * considered, [plan.study.seed, ADDED_SETS, 1])
    candidates = engine.approach(space, design[:considered], STAGE)

    def for_each_output(work: Callable, inputs: Floats, outputs: Floats, *more: Floats) -> list:
        chunks = (
            Chunk(partial(work, process, inputs, column, *more), seconds_to_condition(len(inputs)))
            for process, column in zip(old.processes, outputs.T, strict=True)
        )
        return engine.context.run(STAGE, map(single, chunks))

    queries = old.box.to_unit(space.bounds.from_free(candidates))
    doubts = for_each_output(latent_deviation, old.training_inputs, training.outputs, queries)
    least_sure = np.argsort(-np.linalg.norm(doubts, axis=0), kind="stable")[:wanted]
    genes = np.vstack([on_front, candidates[least_sure]])
    sets, outputs = space.bounds.from_free(genes), engine.sample(STAGE, space, genes, ADDED_SETS)

    inputs = np.vstack([old.training_inputs, old.box.to_unit(sets)])
    processes = for_each_output(conditioned, inputs, np.vstack([training.outputs, outputs]))
    surrogates = replace(old, training_inputs=inputs, processes=tuple(processes))
    return replace(space, surrogates=surrogates), replace(training, sets=sets, outputs=outputs)
