"""One parameter set, looked at from several sides."""

import numpy as np

from crcdash.arrays import Floats, Ints, row_streams
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.models.colorectal.rates import OLDEST_AGE
from crcdash.models.colorectal.simulator import BirthCohort, ColorectalSimulator, prevalence
from crcdash.models.colorectal.targets import DEFAULT_TARGETS, Subgroup

MODEL = ColorectalSimulator(PARAMETERS, DEFAULT_TARGETS, cohort=1)
TARGETS = np.array([target.value for target in DEFAULT_TARGETS])
COHORTS = (500, 2_000, 8_000, 32_000)
GONE = -1


def lives(values: Floats, people: int, seed: int) -> Ints:
    """Each man's state after each age-year (people, years), or `GONE`. Each is a cohort of one."""
    one_man = BirthCohort(Subgroup(age_from=0, age_to=OLDEST_AGE), size=1)
    counts = one_man.simulate(np.tile(values, (people, 1)), row_streams([seed], people))
    return np.where(counts.any(axis=2), counts.argmax(axis=2), GONE)


def repeated_runs(values: Floats, repeats: int, seed: int) -> Floats:
    """Prevalences (cohorts, repeats, 3) for each size in `COHORTS`."""
    sets = np.tile(values, (repeats, 1))
    runs = (
        BirthCohort(Subgroup(), n).simulate(sets, row_streams([seed, n], repeats)) for n in COHORTS
    )
    return np.array([prevalence(counts) for counts in runs])
