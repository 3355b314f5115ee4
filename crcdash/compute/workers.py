"""Where chunks run: threads, a local Dask cluster, or somebody else's."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from crcdash.compute.jobs import Workers

# Each worker may hold a covariance matrix, so this is a judgement of speed against memory.
_MAX_LOCAL_WORKERS = 8


def local_worker_count() -> int:
    return int(os.environ.get("CRCDASH_WORKERS") or min(cpu_count(), _MAX_LOCAL_WORKERS))


@contextmanager
def thread_workers(count: int | None = None) -> Iterator[Workers]:
    """Threads of this process, so that a script needs no `__main__` guard."""
    import scipy.linalg  # noqa: F401  (the limit reaches only the BLAS libraries already loaded)

    count = count or local_worker_count()
    with threadpool_limits(1), ThreadPoolExecutor(count, "crcdash") as executor:
        yield Workers(executor, count)


def dask_workers(scheduler: str | None = None) -> AbstractContextManager[Workers]:
    """The cluster at an address, or else a new one that only this process can reach."""
    from crcdash.compute.cluster.client import connected

    return connected(scheduler, local_worker_count())


def workers_for(scheduler: str | None) -> AbstractContextManager[Workers]:
    return dask_workers(scheduler) if scheduler else thread_workers()
