"""Active learning: teaching the surrogates with more simulations where those help most."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from crcdash.arrays import Floats
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.training import seconds_to_condition, with_failures
from crcdash.compute.context import Context
from crcdash.compute.jobs import Chunk, single
from crcdash.compute.progress import Stage
from crcdash.optimize.space import Space
from crcdash.surrogates.ensemble import Surrogates
from crcdash.surrogates.fit import conditioned, latent_deviation


def for_each_output(
    context: Context,
    stage: Stage,
    work: Callable,
    surrogates: Surrogates,
    outputs: Floats,
    *more: Floats,
) -> list:
    """`work(process, training inputs, its outputs, *more)`, side by side."""
    inputs = surrogates.training_inputs
    chunks = (
        Chunk(partial(work, process, inputs, column, *more), seconds_to_condition(len(inputs)))
        for process, column in zip(surrogates.processes, outputs.T, strict=True)
    )
    return context.run(stage, map(single, chunks))


def most_uncertain(
    context: Context, space: Space, outputs: Floats, genes: Floats, most: int
) -> Floats:
    """`outputs` are those that the surrogates were trained on."""
    queries = space.surrogates.box.to_unit(space.bounds.from_free(genes))
    doubts = for_each_output(
        context, Stage.REFINING, latent_deviation, space.surrogates, outputs, queries
    )
    return genes[np.argsort(-np.linalg.norm(doubts, axis=0), kind="stable")[:most]]


def update(
    context: Context, stage: Stage, space: Space, outputs: Floats, added: SimulatedDesign
) -> Space:
    """The surrogates, conditioned on the added simulations too."""
    old, outputs = space.surrogates, np.vstack([outputs, added.outputs])
    wider = replace(
        old, training_inputs=np.vstack([old.training_inputs, old.box.to_unit(added.sets)])
    )
    processes = tuple(for_each_output(context, stage, conditioned, wider, outputs))
    return replace(
        space,
        surrogates=with_failures(context, stage, replace(wider, processes=processes), outputs),
    )
