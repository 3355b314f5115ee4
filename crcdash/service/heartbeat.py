"""A thread that shows that a run is alive, records its progress, and notices a cancel."""

import logging
import sqlite3
import threading
from typing import Self

from crcdash.compute.progress import Progress
from crcdash.errors import RunCancelledError
from crcdash.service.store import RunStore

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_BEATS = 0.3  # a judgement: a prompt cancel, against writes to the database


class Heartbeat:
    """A context manager, and the sink for the run's progress."""

    def __init__(self, store: RunStore, run_id: str, owner: str) -> None:
        self._store, self._run_id, self._owner = store, run_id, owner
        self._progress = Progress("Starting")
        self._is_lost = False
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def __call__(self, progress: Progress) -> None:
        if progress.stage != self._progress.stage:
            log.info("Run %s: %s", self._run_id, progress.stage)
        self._progress = progress
        if self._is_lost:
            raise RunCancelledError("The run was cancelled.")

    def _beat(self) -> None:
        while not (self._is_lost or self._done.wait(_SECONDS_BETWEEN_BEATS)):
            try:
                self._is_lost = not self._store.report(self._run_id, self._owner, self._progress)
            except sqlite3.OperationalError:
                continue  # a full or busy disk need not stop the work
