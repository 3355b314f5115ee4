"""Sets to simulate elsewhere: the first design, and each batch after it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crcdash.arrays import Floats, row_streams
from crcdash.errors import InputError
from crcdash.fingerprint import fingerprint
from crcdash.models.external.model import MIN_RUNS, bounded_parameters
from crcdash.models.external.running.runner import seeds_of
from crcdash.models.external.study import ExternalStudy
from crcdash.models.external.tables.columns import BATCH
from crcdash.study.parameters import Parameter
from crcdash.study.prior_bounds import with_bounds_of_priors, within_priors
from crcdash.study.study import Study
from crcdash.surrogates.design import latin_hypercube

REPEATED_SETS = 4


def batch_table(
    parameters: Sequence[Parameter], sets: Floats, number: int, seed: Sequence[int]
) -> pd.DataFrame:
    """A row for each simulation. Equal sets with other seeds measure the noise.

    Its `run` numbers start from a hash of it, so that another batch's results do not match them.
    """
    seeds = np.array(seeds_of(row_streams([*seed, number], len(sets))), np.int64)
    first = int(fingerprint(sets, seeds), 16) % 2_000_000_000
    about = {
        BATCH: np.full(len(sets), number),
        "run": first + np.arange(len(sets)),
        "seed": seeds,
    }
    return pd.DataFrame(
        about | {p.name: values for p, values in zip(parameters, sets.T, strict=True)}
    )


def first_design(study: Study) -> pd.DataFrame:
    """A Latin hypercube over the bounds, and a few of its sets again with other seeds."""
    if not isinstance(study, ExternalStudy):
        raise InputError({"model": "is missing; a design is for a model of your own"})
    study = within_priors(with_bounds_of_priors(study), {})
    parameters, sizes = bounded_parameters(study), study.settings
    box, size = study.box(parameters), max(sizes.training_sets + sizes.test_sets, MIN_RUNS + 5)
    sets = box.from_unit(
        latin_hypercube(size, len(parameters), np.random.default_rng(sizes.design_seed))
    )
    return batch_table(parameters, np.vstack([sets, sets[:REPEATED_SETS]]), 0, [sizes.design_seed])
