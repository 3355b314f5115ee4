"""Handing chunks to chosen workers, one a thread, in the order that they came.

Dask would choose for us, but it cannot be told to shun a worker that has just joined, and its own
queues would put a quick run's chunks behind a long run's.
"""

import threading
from collections import Counter, deque
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, get_worker
from distributed.comm import CommClosedError

from crcdash.compute.jobs import WorkersLostError
from crcdash.errors import RunFailedError

_MAX_TRIES = 4  # a judgement: by then the chunk itself is the likely cause of the deaths
SCHEDULER_LOST = "The connection to the Dask scheduler was lost."


@dataclass(eq=False)
class _Task:
    work: Callable[[], Any]
    result: Future[Any] = field(default_factory=Future)
    tries: int = 0


def _naming_the_worker(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except RunFailedError as error:
        raise RunFailedError(f"{error} (On worker {get_worker().name}.)") from None


class Dispatcher(Executor):
    def __init__(self, client: Client) -> None:
        self._client, self._lock = client, threading.RLock()
        self._threads: dict[str, int] = {}
        self._waiting: deque[_Task] = deque()
        self._running: dict[Future[Any], tuple[_Task, str]] = {}

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        with self._lock:
            self._waiting.append(task := _Task(partial(fn, *args, **kwargs)))
            self._dispatch()
        return task.result

    def use(self, threads: Mapping[str, int]) -> None:
        """These workers, by address. Chunks that were on any other go to them instead."""
        with self._lock:
            self._threads = dict(threads)
            stranded = [a for a, (_, address) in self._running.items() if address not in threads]
            for attempt in stranded:
                self._try_again(self._running.pop(attempt)[0])
            self._dispatch()
        # A cancel waits on Dask's event loop, which may itself be waiting for the lock.
        for attempt in stranded:
            attempt.cancel()

    def _dispatch(self) -> None:
        while self._waiting:
            busy = Counter(address for _, address in self._running.values())
            free = Counter(self._threads) - busy
            if not free:
                return
            task, [(address, _)] = self._waiting.popleft(), free.most_common(1)
            if not (task.tries or task.result.set_running_or_notify_cancel()):
                continue
            task.tries += 1
            try:
                executor = self._client.get_executor(pure=False, workers=[address])
                attempt = executor.submit(_naming_the_worker, task.work)
            except Exception as error:
                is_lost = self._client.status != "running"
                task.result.set_exception(WorkersLostError(SCHEDULER_LOST) if is_lost else error)
                continue
            self._running[attempt] = task, address
            attempt.add_done_callback(self._finish)

    def _finish(self, attempt: Future[Any]) -> None:
        with self._lock:
            if attempt not in self._running:
                return
            task, _ = self._running.pop(attempt)
            if attempt.cancelled():  # as Dask does to the futures of a lost scheduler
                task.result.set_exception(WorkersLostError(SCHEDULER_LOST))
            elif isinstance(attempt.exception(), KilledWorker | CommClosedError):
                self._try_again(task)
            elif attempt.exception():
                task.result.set_exception(attempt.exception())
            else:
                task.result.set_result(attempt.result())
            self._dispatch()

    def _try_again(self, task: _Task) -> None:
        if task.tries < _MAX_TRIES:
            self._waiting.appendleft(task)
        else:
            deaths = f"{_MAX_TRIES} workers died on the same piece of work."
            task.result.set_exception(RunFailedError(f"{deaths} They may be short of memory."))
