"""Carrying out a recorded run, and recording how it ends."""

import secrets
import shutil
import time

from crcdash.errors import InputError, RunCancelledError, RunFailedError
from crcdash.runs.cache import ArrayCache
from crcdash.runs.jobs import Workers, WorkersLostError
from crcdash.runs.pipeline import run_pipeline
from crcdash.runs.plan import Plan, plan_study
from crcdash.runs.progress import Progress, ProgressSink
from crcdash.runs.run import Run
from crcdash.runs.run_file import write_run
from crcdash.runs.store import RunStore

_SECONDS_BETWEEN_HEARTBEATS = 0.3


def new_owner() -> str:
    return secrets.token_hex(8)


def execute(
    store: RunStore,
    run_id: str,
    owner: str,
    workers: Workers,
    sink: ProgressSink,
    plan: Plan | None = None,
) -> Run:
    """Run the pipeline for a run that `owner` holds. Errors are recorded and raised again.

    A `plan` is for a study that its record cannot hold, as its model is a function in memory.
    """
    last_heartbeat = 0.0

    def report(progress: Progress) -> None:
        nonlocal last_heartbeat
        sink(progress)
        if time.monotonic() - last_heartbeat > _SECONDS_BETWEEN_HEARTBEATS:
            if not store.report(run_id, owner, progress):
                raise RunCancelledError("The run was cancelled.")
            last_heartbeat = time.monotonic()

    checkpoints = store.folder(run_id) / "checkpoints"
    try:
        plan = plan or plan_study(store.study(run_id))
        run = run_pipeline(run_id, plan, workers, report, store.cache, ArrayCache(checkpoints))
        write_run(run, store.result_path(run_id))
        store.end(run_id, owner, "done")
        return run
    except (RunCancelledError, WorkersLostError):
        raise
    except KeyboardInterrupt:
        store.end(run_id, owner, "cancelled")
        raise
    except Exception as error:
        store.end(run_id, owner, "failed", describe_failure(error))
        raise
    finally:
        entry = store.entry(run_id)
        if entry is None or not entry.is_active:
            shutil.rmtree(checkpoints if entry else store.folder(run_id), ignore_errors=True)


def describe_failure(error: Exception) -> str:
    if isinstance(error, RunFailedError | InputError):
        return str(error)
    return f"{type(error).__name__}: {error}"
