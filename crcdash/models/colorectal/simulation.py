"""Simulating a user's parameter sets, outside any calibration."""

from typing import Annotated

import numpy as np
import pandas as pd

from crcdash.arrays import Floats, Streams, row_streams
from crcdash.compute.jobs import by_rows, run_jobs
from crcdash.compute.progress import ProgressSink, Stage, Tracker
from crcdash.compute.workers import thread_workers
from crcdash.errors import InputError
from crcdash.models.colorectal.life_table import LifeTable
from crcdash.models.colorectal.parameters import OPTIONAL_PARAMETERS, PARAMETERS
from crcdash.models.colorectal.simulator import EXACT_COST, BirthCohort, prevalence
from crcdash.models.colorectal.study import MAX_PEOPLE, Cohort
from crcdash.models.colorectal.targets import OUTPUTS, Subgroup
from crcdash.study.fields import AnyCase, Seed
from crcdash.study.parameter_sets import SetsSource, read_parameter_sets
from crcdash.study.settings import EngineName


class Simulation(Subgroup):
    engine: Annotated[EngineName, AnyCase]
    cohort: Cohort
    seed: Seed
    life_table: LifeTable | None = None

    def prevalence(self, sets: Floats, streams: Streams) -> Floats:
        cohort = BirthCohort(self, self.cohort, self.life_table)
        exact = self.engine == "exact"
        return prevalence(cohort.expect(sets) if exact else cohort.simulate(sets, streams))


def simulate_table(source: SetsSource, simulation: Simulation, sink: ProgressSink) -> pd.DataFrame:
    """The table's columns, followed by each set's prevalences."""
    frame, sets = read_parameter_sets(source, PARAMETERS, list(OUTPUTS), OPTIONAL_PARAMETERS)
    cost = EXACT_COST
    if simulation.engine == "micro":
        cost = BirthCohort(simulation, simulation.cohort).cost
        if len(sets) * simulation.cohort > MAX_PEOPLE:
            raise InputError({"cohort": f"cohort × sets must be at most {MAX_PEOPLE:,}"})
    streams = row_streams([simulation.seed], len(sets))
    with thread_workers() as workers:
        tracker = Tracker(sink, {Stage.SIMULATING: cost.seconds_per_set * len(sets)}, workers.count)
        jobs = by_rows(simulation.prevalence, cost, sets, streams)
        outputs = np.vstack(run_jobs(jobs, workers, tracker))
    return frame.assign(**dict(zip(OUTPUTS, outputs.T, strict=True)))
