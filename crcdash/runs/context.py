"""What every stage of a run works with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Arrays
from crcdash.runs.cache import ArrayCache
from crcdash.runs.jobs import Job, Result, Workers, by_rows, run_jobs
from crcdash.runs.progress import Tracker


@dataclass(frozen=True)
class Context:
    workers: Workers
    tracker: Tracker
    cache: ArrayCache
    checkpoints: ArrayCache

    def run(self, stage: str, jobs: Iterable[Job[Result]]) -> list[Result]:
        self.tracker.begin(stage)
        return run_jobs(jobs, self.workers, self.tracker)

    def map(
        self, stage: str, work: Callable[..., np.ndarray], seconds_a_row: float, *arrays: np.ndarray
    ) -> np.ndarray:
        """`work(*arrays)`, done a chunk of rows at a time."""
        return np.concatenate(self.run(stage, by_rows(work, seconds_a_row, *arrays)))


def kept_in(store: ArrayCache, key: str, job: Job[Arrays]) -> Job[Arrays]:
    """A job's result from the store if it is there; otherwise the job is run and its result put."""
    arrays = store.get(key)
    if arrays is None:
        arrays = yield from job
        store.put(key, arrays)
    return arrays
