"""Simulating the training and the test design."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from crcdash.arrays import Arrays, Floats
from crcdash.fingerprint import fingerprint
from crcdash.runs.cache import ArrayCache
from crcdash.runs.context import Context, kept_in
from crcdash.runs.jobs import Chunk, row_slices, single
from crcdash.runs.plan import Plan
from crcdash.simulators.protocol import Experiment, Streams, row_streams
from crcdash.surrogate.design import latin_hypercube

STAGE = "Simulating designs"
_DESIGN_NUMBERS = {"training": 1, "test": 2}


@dataclass(frozen=True)
class SimulatedDesign:
    sets: Floats
    outputs: Floats
    resolution: Floats


@dataclass(frozen=True)
class Design:
    """A Latin hypercube over the design bounds, cut into chunks that are cached one by one."""

    plan: Plan
    role: str

    @cached_property
    def sets(self) -> Floats:
        box, settings = self.plan.design_bounds, self.plan.study.settings
        size = settings.training_sets if self.role == "training" else settings.test_sets
        rng = np.random.default_rng([settings.design_seed, _DESIGN_NUMBERS[self.role], 1])
        return box.from_unit(latin_hypercube(size, len(box.low), rng))

    @cached_property
    def chunks(self) -> list[dict[str, Chunk]]:
        """For each experiment, its chunks by cache key."""
        seed = [self.plan.study.settings.design_seed, _DESIGN_NUMBERS[self.role], 2]
        streams = row_streams(seed, len(self.sets))
        return [
            {
                fingerprint(experiment.identity, self.sets[rows], streams[rows]): Chunk(
                    partial(_simulate, experiment, self.sets[rows], streams[rows]),
                    experiment.seconds_a_set * len(streams[rows]),
                )
                for rows in row_slices(len(self.sets), experiment.seconds_a_set)
            }
            for experiment in self.plan.simulator.experiments
        ]

    @property
    def all_chunks(self) -> dict[str, Chunk]:
        return {key: chunk for chunks in self.chunks for key, chunk in chunks.items()}

    def seconds_left(self, cache: ArrayCache) -> float:
        return sum(chunk.seconds for key, chunk in self.all_chunks.items() if not cache.has(key))


def _simulate(experiment: Experiment, sets: Floats, streams: Streams) -> Arrays:
    return {"results": experiment.simulate(sets, streams)}


def simulate_designs(context: Context, *designs: Design) -> list[SimulatedDesign]:
    chunks = {key: chunk for design in designs for key, chunk in design.all_chunks.items()}
    jobs = (kept_in(context.cache, key, single(chunk)) for key, chunk in chunks.items())
    done = dict(zip(chunks, context.run(STAGE, jobs), strict=True))
    simulated = []
    for design in designs:
        results = [np.concatenate([done[key]["results"] for key in keys]) for keys in design.chunks]
        simulator = design.plan.simulator
        simulated.append(
            SimulatedDesign(design.sets, simulator.outputs(results), simulator.resolution(results))
        )
    return simulated
