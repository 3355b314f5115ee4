"""Running jobs side by side, each as a chain of short, stateless chunks."""

import operator
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from crcdash.errors import RunFailedError
from crcdash.runs.progress import Tracker

Result = TypeVar("Result")

CHUNK_SECONDS = 0.5
_SECONDS_BETWEEN_REPORTS = 0.2


@dataclass(frozen=True)
class Chunk:
    work: Callable[[], Any]
    """Runs on a worker, which may be another machine: it takes values and returns a value."""
    seconds: float


Job = Generator[Chunk, Any, Result]
"""Yields chunks and is sent each one's result. Its own code runs in the coordinating thread."""


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int
    window: int
    """How many chunks to have submitted at once."""
    everywhere: Callable[..., Any] = operator.call
    """Calls a function, with arguments, in every process that runs chunks."""


class WorkersLostError(RunFailedError):
    """The cluster went away. With new workers, the run can carry on from its checkpoints."""


def single(chunk: Chunk) -> Job[Any]:
    return (yield chunk)


def row_slices(rows: int, seconds_a_row: float) -> list[slice]:
    """Rows cut into chunks of about `CHUNK_SECONDS`."""
    size = max(int(CHUNK_SECONDS / seconds_a_row), 1)
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def by_rows(work: Callable[..., Any], seconds_a_row: float, *arrays: np.ndarray) -> list[Job[Any]]:
    """Jobs that call `work` on successive rows of the arrays."""
    return [
        single(
            Chunk(partial(work, *(a[rows] for a in arrays)), seconds_a_row * len(arrays[0][rows]))
        )
        for rows in row_slices(len(arrays[0]), seconds_a_row)
    ]


def run_jobs(jobs: Iterable[Job[Result]], workers: Workers, tracker: Tracker) -> list[Result]:
    """The jobs' results, in order. Jobs take turns, a chunk at a time."""
    waiting = deque((index, job, None) for index, job in enumerate(jobs))
    running: dict[Future[Any], tuple[int, Job[Result], Chunk]] = {}
    results: dict[int, Result] = {}
    ready: deque[tuple[int, Job[Result], Chunk]] = deque()

    def step(index: int, job: Job[Result], value: Any) -> None:
        try:
            ready.append((index, job, job.send(value)))
        except StopIteration as end:
            results[index] = end.value

    try:
        while waiting or ready or running:
            while len(running) < workers.window and (waiting or ready):
                if waiting:
                    step(*waiting.popleft())
                if ready:
                    entry = ready.popleft()
                    running[workers.executor.submit(entry[2].work)] = entry
            finished, _ = wait(running, _SECONDS_BETWEEN_REPORTS, FIRST_COMPLETED)
            seconds = 0.0
            for future in finished:
                index, job, chunk = running.pop(future)
                step(index, job, future.result())
                seconds += chunk.seconds
            tracker.advance(seconds)
    except CancelledError as error:
        # Dask cancels the futures of a lost scheduler; nobody asked for that.
        raise WorkersLostError("The connection to the Dask scheduler was lost.") from error
    finally:
        for future, (index, job, _) in running.items():
            if not future.cancel() and future.done() and not future.exception():
                with suppress(Exception):
                    step(index, job, future.result())  # so that a finished chunk is stored
    return [results[index] for index in sorted(results)]
