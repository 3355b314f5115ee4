"""The server's background thread, which takes runs from the queue and sees them through."""

import logging
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager

from crcdash.errors import RunCancelledError
from crcdash.runs.execution import describe_failure, execute, new_owner
from crcdash.runs.jobs import Workers, WorkersLostError
from crcdash.runs.progress import Progress
from crcdash.runs.store import RunStore
from crcdash.runs.warm_up import load_exact_engine, warm_up

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 0.2
_MOST_LOST_CLUSTERS = 3


class Coordinator:
    """A context manager. On leaving, an unfinished run goes back to the queue."""

    def __init__(
        self, store: RunStore, start_workers: Callable[[], AbstractContextManager[Workers]]
    ) -> None:
        self._store = store
        self._start_workers = start_workers
        self._owner = new_owner()
        self._lost_clusters: Counter[str] = Counter()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="coordinator", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def _work(self) -> None:
        while not self._stopping.is_set():
            try:
                with self._start_workers() as workers:
                    self._serve_queue(workers)
            except WorkersLostError as error:
                log.warning("%s Starting again.", error)
            except Exception as error:
                reason = describe_failure(error)
                log.error("The workers stopped: %s", reason)
                # Somebody who presses Run must learn why nothing happens.
                if run_id := self._store.claim(self._owner):
                    self._store.end(run_id, self._owner, "failed", reason)
                self._stopping.wait(2)

    def _serve_queue(self, workers: Workers) -> None:
        # Compile while the user is still setting bounds.
        warming = [workers.executor.submit(warm_up) for _ in range(workers.count)]
        while not self._stopping.is_set():
            if run_id := self._store.claim(self._owner):
                self._carry_out(run_id, workers)
            elif warming and all(future.done() for future in warming):
                warming.clear()
                load_exact_engine()
            else:
                self._stopping.wait(_SECONDS_BETWEEN_LOOKS)

    def _carry_out(self, run_id: str, workers: Workers) -> None:
        log.info("Run %s started", run_id)
        try:
            execute(self._store, run_id, self._owner, workers, self._check_not_stopping)
            log.info("Run %s finished", run_id)
        except RunCancelledError:
            log.info("Run %s stopped", run_id)
        except WorkersLostError as error:
            self._lost_clusters[run_id] += 1
            if self._lost_clusters[run_id] >= _MOST_LOST_CLUSTERS:
                self._store.end(run_id, self._owner, "failed", str(error))
            raise
        except Exception:
            log.exception("Run %s failed", run_id)
        finally:
            self._store.release(run_id, self._owner)

    def _check_not_stopping(self, _: Progress) -> None:
        if self._stopping.is_set():
            raise RunCancelledError("The server is stopping.")
