"""A simulator's designs, whose raw results are cached so that other targets reuse them."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from crcdash.arrays import Arrays, Floats, Streams
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages.designs import ROLES, SimulatedDesign, design_of
from crcdash.compute.cache import ArrayCache
from crcdash.compute.context import Context, cached
from crcdash.compute.jobs import Chunk, single
from crcdash.compute.progress import Stage
from crcdash.fingerprint import fingerprint
from crcdash.models.simulator import Experiment, Simulator


@dataclass(frozen=True)
class ExperimentDesign:
    """A design cut into chunks that are cached one by one."""

    plan: Plan
    model: Simulator
    role: str

    @cached_property
    def chunks(self) -> list[dict[str, Chunk]]:
        """For each experiment, its chunks by cache key."""
        sets, streams = design_of(self.plan, self.role)
        return [
            {
                fingerprint(identity, sets[rows], streams[rows]): Chunk(
                    partial(_simulate, experiment, sets[rows], streams[rows]),
                    experiment.cost.seconds_per_set * len(streams[rows]),
                )
                for rows in experiment.cost.chunks(len(sets))
            }
            for experiment in self.model.experiments
            for identity in [experiment.identity]
        ]

    @property
    def all_chunks(self) -> dict[str, Chunk]:
        return {key: chunk for chunks in self.chunks for key, chunk in chunks.items()}

    @property
    def output_keys(self) -> list[str]:
        """The target's value is no part of its key."""
        shared = fingerprint(list(self.all_chunks))
        return [fingerprint(shared, target.key) for target in self.model.targets]

    def seconds_left(self, cache: ArrayCache) -> float:
        return sum(chunk.seconds for key, chunk in self.all_chunks.items() if not cache.has(key))


def _simulate(experiment: Experiment, sets: Floats, streams: Streams) -> Arrays:
    return {"results": experiment.simulate(sets, streams)}


def simulate_experiments(
    context: Context, plan: Plan, model: Simulator
) -> dict[str, SimulatedDesign]:
    designs = {role: ExperimentDesign(plan, model, role) for role in ROLES}
    chunks = {key: chunk for design in designs.values() for key, chunk in design.all_chunks.items()}
    jobs = (cached(context.cache, key, single(chunk)) for key, chunk in chunks.items())
    done = dict(zip(chunks, context.run(Stage.DESIGNS, jobs), strict=True))
    simulated = {}
    for role, design in designs.items():
        results = [np.concatenate([done[key]["results"] for key in keys]) for keys in design.chunks]
        simulated[role] = SimulatedDesign(
            design_of(design.plan, role)[0],
            design.model.outputs(results),
            design.model.resolution(results),
            design.output_keys,
        )
    return simulated
