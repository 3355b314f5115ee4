"""Sets to simulate elsewhere: the first design, and each batch after it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.runs.checking import FEWEST_RUNS, bounded_parameters
from crcdash.runs.laboratory import seeds_of
from crcdash.simulators.own.run_tables import BATCH, MOST_RUNS
from crcdash.simulators.protocol import row_streams
from crcdash.study.parameters import Parameter
from crcdash.study.study import Study
from crcdash.surrogate.design import latin_hypercube

_REPEATED_SETS = 4


def batch_table(
    parameters: Sequence[Parameter], sets: Floats, number: int, seed: Sequence[int]
) -> pd.DataFrame:
    """A row for each simulation. Equal sets with other seeds measure the noise.

    No two batches share a `run`, so results cannot be matched with the wrong one.
    """
    seeds = np.array(seeds_of(row_streams([*seed, number], len(sets))), np.int64)
    about = {
        BATCH: np.full(len(sets), number),
        "run": number * MOST_RUNS + np.arange(1, len(sets) + 1),
        "seed": seeds,
    }
    return pd.DataFrame(
        about | {p.name: values for p, values in zip(parameters, sets.T, strict=True)}
    )


def first_design(study: Study) -> pd.DataFrame:
    """A Latin hypercube over the bounds, and a few of its sets again with other seeds."""
    if study.model is None:
        raise InputError({"model": "is missing; a design is for a model of your own"})
    study = study.with_bounds_of_priors()
    parameters, sizes = bounded_parameters(study), study.settings
    box, size = study.box(parameters), max(sizes.training_sets + sizes.test_sets, FEWEST_RUNS + 5)
    sets = box.from_unit(
        latin_hypercube(size, len(parameters), np.random.default_rng(sizes.design_seed))
    )
    return batch_table(parameters, np.vstack([sets, sets[:_REPEATED_SETS]]), 0, [sizes.design_seed])
