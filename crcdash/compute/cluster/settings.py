"""Where our use of Dask departs from its defaults. Dask's own configuration still overrides it."""

import os

import dask
import distributed  # noqa: F401  (its defaults must be loaded before ours replace them)

_SETTINGS = {
    # Dask would serve these over plain HTTP, to anybody.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.worker-ttl": "60s",
    "distributed.scheduler.work-stealing": False,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.log-length": 60,
    "distributed.admin.low-level-log-length": 100,
    "distributed.admin.log-length": 200,
}


def apply_settings() -> None:
    defaults = dask.config.merge(*dask.config.defaults)
    for key, value in _SETTINGS.items():
        if dask.config.get(key) == dask.config.get(key, config=defaults):
            dask.config.set({key: value})


def lower_priority() -> None:
    """The page stays quick while every core is busy."""
    if hasattr(os, "nice"):
        os.nice(10)
