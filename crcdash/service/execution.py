"""Carrying out a recorded run, and recording how it ends."""

import errno
import secrets
import shutil
import sqlite3
from contextlib import suppress

from crcdash.calibration.pipeline import run_pipeline
from crcdash.calibration.plan import Plan, plan_study
from crcdash.calibration.run import Run
from crcdash.calibration.run_file import write_run
from crcdash.compute.cache import ArrayCache
from crcdash.compute.jobs import Workers, WorkersLostError
from crcdash.compute.progress import Progress, ProgressSink
from crcdash.errors import InputError, RunCancelledError, RunFailedError
from crcdash.fingerprint import fingerprint, product_version
from crcdash.models.external.running.log import MODEL_LOG_FILE
from crcdash.service.heartbeat import Heartbeat
from crcdash.service.store import RunStore, Status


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

    def end(status: Status, error: str = "") -> None:
        with suppress(sqlite3.OperationalError):  # the run then falls silent, and is taken up again
            store.end(run_id, owner, status, error)

    try:
        with Heartbeat(store, run_id, owner) as heartbeat:

            def report(progress: Progress) -> None:
                sink(progress)
                heartbeat(progress)

            plan = plan or plan_study(store.study(run_id))
            # By study, not by run, so that the same study started again carries on from them.
            fields = plan.study.model_dump(mode="json", exclude={"name", "sensitivity"})
            name = fingerprint(fields, product_version())
            checkpoints = ArrayCache(store.cache.folder / "checkpoints" / name[:32])
            log = store.folder(run_id) / MODEL_LOG_FILE
            run = run_pipeline(run_id, plan, workers, report, store.cache, checkpoints, log)
            store.folder(run_id).mkdir(parents=True, exist_ok=True)
            write_run(run, store.result_path(run_id))
            store.end(run_id, owner, "done")
        shutil.rmtree(checkpoints.folder, ignore_errors=True)
        store.cache.trim()
        return run
    except (RunCancelledError, WorkersLostError):
        raise
    except KeyboardInterrupt:
        end("cancelled")
        raise
    except Exception as error:
        end("failed", describe_failure(error))
        if _is_full_disk(error):
            raise RunFailedError(describe_failure(error)) from error
        raise
    finally:
        if store.entry(run_id) is None:
            shutil.rmtree(store.folder(run_id), ignore_errors=True)


def _is_full_disk(error: Exception) -> bool:
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return is_full or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"


def describe_failure(error: Exception) -> str:
    if _is_full_disk(error):
        return "The disk is full. Make room and run it again: it carries on from what was saved."
    if isinstance(error, RunFailedError | InputError):
        return str(error)
    return f"{type(error).__name__}: {error}"
