"""The server's background threads, which take runs from the queue and see them through."""

import logging
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from crcdash.calibration.warm_up import load_exact_engines, warm_up
from crcdash.compute.jobs import Workers, WorkersLostError
from crcdash.compute.progress import Progress
from crcdash.errors import InputError, RunCancelledError, RunFailedError
from crcdash.service.execution import describe_failure, execute, new_owner
from crcdash.service.store import RunStore
from crcdash.wording import duration

log = logging.getLogger(__name__)

SECONDS_TO_AWAIT_CLUSTER = 60.0  # a judgement: long enough for a scheduler to restart
_SECONDS_BETWEEN_LOOKS = 0.2
_MAX_LOST_CLUSTERS = 3  # a judgement: by then the run itself is the likely cause


class Coordinator:
    """A context manager. On leaving, unfinished runs go back to the queue."""

    def __init__(
        self, store: RunStore, start_workers: Callable[[], AbstractContextManager[Workers]]
    ) -> None:
        self._store = store
        self._start_workers = start_workers
        self._lost_clusters: Counter[str] = Counter()
        self._stopping, self._cluster_is_lost = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._work, name="coordinator", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def _work(self) -> None:
        last_reached = time.monotonic()
        while not self._stopping.is_set():
            try:
                with self._start_workers() as workers:
                    try:
                        self._serve_queue(workers)
                    finally:
                        last_reached = time.monotonic()
            except Exception as error:
                log.warning("No workers: %s Trying again.", reason := describe_failure(error))
                # A scheduler may be restarting, but whoever pressed Run must learn why nothing
                # happens.
                if time.monotonic() - last_reached > SECONDS_TO_AWAIT_CLUSTER:
                    self._fail_waiting_runs(reason)
                self._stopping.wait(0.5)

    def _fail_waiting_runs(self, reason: str) -> None:
        while run_id := self._claim(owner := new_owner()):
            self._store.end(run_id, owner, "failed", reason)
            log.error("Run %s failed: %s", run_id, reason)

    def _claim(self, owner: str) -> str | None:
        with suppress(sqlite3.OperationalError):
            return self._store.claim(owner)
        return None

    def _serve_queue(self, workers: Workers) -> None:
        self._cluster_is_lost.clear()
        # Compile while the user is still setting bounds.
        warming = [workers.executor.submit(warm_up) for _ in range(workers.count)]
        runs: list[threading.Thread] = []
        try:
            while not (self._stopping.is_set() or self._cluster_is_lost.is_set()):
                workers.check_connected()
                runs = [thread for thread in runs if thread.is_alive()]
                if run_id := self._claim(owner := new_owner()):
                    arguments = run_id, owner, workers
                    runs.append(threading.Thread(target=self._run, args=arguments, name=run_id))
                    runs[-1].start()
                elif warming and all(future.done() for future in warming):
                    warming.clear()
                    threading.Thread(target=load_exact_engines, daemon=True).start()
                else:
                    self._stopping.wait(_SECONDS_BETWEEN_LOOKS)
        finally:
            self._cluster_is_lost.set()
            for thread in runs:
                thread.join()

    def _run(self, run_id: str, owner: str, workers: Workers) -> None:
        log.info("Run %s started", run_id)
        started = time.monotonic()
        try:
            run = execute(self._store, run_id, owner, workers, self._check_not_stopping)
            took = duration(time.monotonic() - started)
            log.info("Run %s finished in %s, with %d fits", run_id, took, len(run.fits))
        except RunCancelledError as error:
            log.info("Run %s stopped: %s", run_id, error)
        except WorkersLostError as error:
            log.warning("Run %s was interrupted: %s", run_id, error)
            self._cluster_is_lost.set()
            self._lost_clusters[run_id] += 1
            if self._lost_clusters[run_id] >= _MAX_LOST_CLUSTERS:
                reason = f"{error} That happened {_MAX_LOST_CLUSTERS} times."
                self._store.end(run_id, owner, "failed", reason)
                log.error("Run %s failed: it was interrupted too often", run_id)
        except (RunFailedError, InputError) as error:
            log.error("Run %s failed: %r", run_id, str(error))
        except Exception:
            log.exception("Run %s failed", run_id)
        finally:
            with suppress(sqlite3.OperationalError):
                self._store.release(run_id, owner)

    def _check_not_stopping(self, _: Progress) -> None:
        if self._stopping.is_set():
            raise RunCancelledError("The server is stopping. The run resumes at its next start.")
        if self._cluster_is_lost.is_set():
            raise RunCancelledError("The workers were lost. The run resumes once they are back.")
