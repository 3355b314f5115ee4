"""What every stage of a run works with."""

import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from crcdash.arrays import Arrays
from crcdash.compute.cache import ArrayCache
from crcdash.compute.cost import Cost
from crcdash.compute.jobs import Chunk, Job, Result, Workers, by_rows, run_jobs
from crcdash.compute.progress import Stage, Tracker

_SECONDS_TO_WAIT_FOR_OTHERS = 300  # a judgement: a stalled run, against doing work twice


@dataclass(frozen=True)
class Context:
    workers: Workers
    tracker: Tracker
    cache: ArrayCache
    checkpoints: ArrayCache
    model_log: Path | None = None
    session: str = field(default_factory=lambda: secrets.token_hex(8))

    def run(self, stage: Stage, jobs: Iterable[Job[Result]]) -> list[Result]:
        self.tracker.begin(stage)
        return run_jobs(jobs, self.workers, self.tracker, self.session)

    def map(
        self, stage: Stage, work: Callable[..., np.ndarray], cost: Cost, *arrays: np.ndarray
    ) -> np.ndarray:
        """`work(*arrays)`, done a chunk of rows at a time."""
        return np.concatenate(self.run(stage, by_rows(work, cost, *arrays)))


def resumable(
    checkpoints: ArrayCache,
    key: str,
    advance: Callable[[Arrays | None], Arrays],
    seconds: float,
    is_finished: Callable[[Arrays], bool],
    watch: Callable[[Arrays], None] = lambda state: None,
) -> Job[Arrays]:
    """Advance a state a chunk at a time, from its last checkpoint or else from None."""
    state = checkpoints.get(key)
    while state is None or not is_finished(state):
        state = yield Chunk(partial(advance, state), seconds)
        checkpoints.put(key, state)
        watch(state)
    return state


def cached(store: ArrayCache, key: str, job: Job[Arrays]) -> Job[Arrays]:
    """A job's result from the store if it is there; otherwise the job is run and its result put.

    While another run, in any process, is making the same entry, this one waits for it: but not for
    ever, as that process may have been suspended.
    """
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_OTHERS
    while (arrays := store.get(key)) is None:
        with store.claim(key) as is_ours:
            if (is_ours or time.monotonic() > deadline) and (arrays := store.get(key)) is None:
                arrays = yield from job
                store.put(key, arrays)
            if arrays is not None:
                break
        yield None
    return arrays
