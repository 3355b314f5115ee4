"""Running jobs side by side, each as a chain of short, stateless chunks."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from crcdash.compute import stopping
from crcdash.compute.cost import Cost
from crcdash.compute.progress import Tracker
from crcdash.errors import RunFailedError

Result = TypeVar("Result")

CHUNK_SECONDS = 0.5  # a judgement: prompt progress and checkpoints, against each chunk's overhead
_SECONDS_BETWEEN_REPORTS = 0.2


@dataclass(frozen=True)
class Chunk:
    work: Callable[[], Any]
    """Runs on a worker, which may be another machine: it takes values and returns a value."""
    seconds: float


Job = Generator[Chunk | None, Any, Result]
"""Yields chunks and is sent each one's result. Its own code runs in the coordinating thread.

It yields None to be asked again a little later.
"""


class Workers:
    """Threads of this process. A cluster's workers override what differs.

    Args:
        executor: Takes each chunk's work.
        count: How many chunks can run at once.
    """

    def __init__(self, executor: Executor, count: int) -> None:
        self.executor, self.count = executor, count

    @property
    def window(self) -> int:
        """How many chunks a run may have submitted at once."""
        return self.count

    def everywhere(self, function: Callable[..., object], *arguments: object) -> None:
        """Call `function(*arguments)` in every process that runs chunks, dropping the results."""
        function(*arguments)

    def check_connected(self) -> None:
        """Raises a `WorkersLostError` if these workers can no longer be used."""

    def check_available(self, waiting_since: float) -> None:
        """As `check_connected`, and raises a `RunFailedError` after too long with no worker.

        Args:
            waiting_since: When the caller began to need workers, by `time.monotonic`.
        """


class WorkersLostError(RunFailedError):
    """The cluster went away. With new workers, the run can carry on from its checkpoints."""


def single(chunk: Chunk) -> Job[Any]:
    return (yield chunk)


def by_rows(work: Callable[..., Any], cost: Cost, *arrays: np.ndarray) -> list[Job[Any]]:
    """Jobs that call `work` on successive rows of the arrays."""
    parts = ([array[rows] for array in arrays] for rows in cost.chunks(len(arrays[0])))
    return [single(Chunk(partial(work, *p), cost.seconds_per_set * len(p[0]))) for p in parts]


def run_jobs(
    jobs: Iterable[Job[Result]], workers: Workers, tracker: Tracker, session: str = ""
) -> list[Result]:
    """The jobs' results, in order. Jobs take turns, a chunk at a time."""
    every_job, started = list(jobs), time.monotonic()
    waiting, paused = deque(range(len(every_job))), list[int]()
    ready: deque[tuple[int, Chunk]] = deque()
    running: dict[Future[Any], tuple[int, Chunk]] = {}
    results: dict[int, Result] = {}

    def step(index: int, value: Any = None) -> None:
        try:
            if (chunk := every_job[index].send(value)) is None:
                paused.append(index)
            else:
                ready.append((index, chunk))
        except StopIteration as end:
            results[index] = end.value

    try:
        while len(results) < len(every_job):
            waiting.extend(paused)
            paused.clear()
            while len(running) < workers.window and (waiting or ready):
                if waiting:
                    step(waiting.popleft())
                if ready:
                    index, chunk = ready.popleft()
                    work = partial(stopping.within, session, chunk.work)
                    running[workers.executor.submit(work)] = index, chunk
            if paused and not running:
                time.sleep(_SECONDS_BETWEEN_REPORTS)
            seconds = 0.0
            for future in wait(running, _SECONDS_BETWEEN_REPORTS, FIRST_COMPLETED).done:
                index, chunk = running.pop(future)
                step(index, future.result())
                seconds += chunk.seconds
            workers.check_available(started)
            tracker.advance(seconds)
    finally:
        for future, (index, _) in running.items():
            if not future.cancel() and future.done() and not future.exception():
                with suppress(Exception):
                    step(index, future.result())  # so that a finished chunk is stored
        for job in every_job:
            job.close()
    return [results[index] for index in sorted(results)]
