"""Where chunks run: threads, a local Dask cluster, or somebody else's."""

import logging
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from crcdash.errors import RunFailedError
from crcdash.runs.jobs import Workers

if TYPE_CHECKING:
    from distributed import Client

# Each worker may hold a covariance matrix, so more than this costs more memory than it saves time.
_MOST_LOCAL_WORKERS = 8

_DASK_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.allowed-failures": 1,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}


def local_worker_count() -> int:
    return int(os.environ.get("CRCDASH_WORKERS") or min(cpu_count(), _MOST_LOCAL_WORKERS))


@contextmanager
def thread_workers(count: int | None = None) -> Iterator[Workers]:
    """Threads of this process, so that a script needs no `__main__` guard."""
    import scipy.linalg  # noqa: F401  (the limit reaches only the BLAS libraries already loaded)

    count = count or local_worker_count()
    with threadpool_limits(1), ThreadPoolExecutor(count, "crcdash") as executor:
        yield Workers(executor, count, window=count)


@contextmanager
def dask_workers(scheduler: str | None = None) -> Iterator[Workers]:
    """The cluster at an address, or else a new one that only this process can reach."""
    import dask
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_DASK_SETTINGS))
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=local_worker_count(),
                threads_per_worker=1,
                memory_limit=0,
                security=True,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(Client(cluster, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise RunFailedError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        if not scheduler and hasattr(os, "nice"):
            client.run(os.nice, 5)  # the page stays quick while every core is busy
        count = max(sum(client.nthreads().values()), 1)
        # A spare chunk for each worker hides the trip through the scheduler.
        everywhere = partial(_on_every_worker, client)
        yield Workers(client.get_executor(pure=False), count, 2 * count, everywhere)


def _on_every_worker(client: "Client", function: Callable[..., object], *arguments: object) -> None:
    with suppress(Exception):  # a cluster that has gone has nothing left to tidy
        client.run(function, *arguments, on_error="ignore")


def workers_for(scheduler: str | None) -> AbstractContextManager[Workers]:
    return dask_workers(scheduler) if scheduler else thread_workers()
