"""The record of runs, in SQLite. Any number of processes may share it."""

import json
import secrets
import shutil
import sqlite3
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from crcdash.calibration.run import Run
from crcdash.calibration.run_file import RUN_FILE
from crcdash.compute.cache import ArrayCache
from crcdash.compute.home import home_folder
from crcdash.compute.progress import Progress
from crcdash.errors import InputError
from crcdash.service.accounts import Accounts
from crcdash.service.database import Database
from crcdash.service.queue import Ticket, next_to_start, places
from crcdash.study.study import Study

Status = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]

# Judgements: ample for a team, yet no one person can fill the queue or the list of runs.
MAX_QUEUED_RUNS, MAX_QUEUED_PER_PERSON = 100, 40
MAX_NOTE_LENGTH = 5_000
SILENT_SECONDS = 8.0
"""A running run whose owner has been silent for this long has been abandoned. It is a judgement: a
quick takeover, against mistaking a busy machine for a dead one."""

_RUNS_REMEMBERED_FOR_TURNS = 50
_MAX_TAKEOVERS = 3  # a judgement: by then the run itself is the likely cause
# A command line or script that falls silent is not taken over: its user may have killed it.
_ENTRY = """
SELECT id, number, name, criterion, preset,
    CASE WHEN status = 'running' AND NOT in_background AND heartbeat < :silent_since
        THEN 'interrupted' ELSE status END,
    created, fraction, error, note, started_by
FROM runs
"""


@dataclass(frozen=True)
class Entry:
    """A run's line in the list of runs."""

    id: str
    number: int
    name: str
    criterion: str
    preset: str
    status: Status
    created: float
    fraction: float
    error: str
    note: str
    started_by: str

    @property
    def title(self) -> str:
        return self.name or f"Run {self.number}"

    @property
    def is_active(self) -> bool:
        return self.status in ("queued", "running")

    def applied_to(self, run: Run) -> Run:
        """The run under its present name and note, which may have changed since it was stored."""
        return replace(run, study=run.study.changed(name=self.name), note=self.note)


class RunStore:
    def __init__(self, home: Path | None = None) -> None:
        self.home = (home or home_folder()).absolute()
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.cache = ArrayCache(self.home / "cache")
            self._database = Database(self.home)
        except (OSError, sqlite3.Error) as error:
            problem = f"cannot hold runs ({error}); set CRCDASH_HOME to a folder that can"
            raise InputError({str(self.home): problem}) from None
        self.accounts = Accounts(self._database)

    def _execute(self, statement: str, **values: object) -> list[tuple]:
        now = time.time()
        times = {"now": now, "silent_since": now - SILENT_SECONDS}
        return self._database.execute(statement, **times, **values)

    def folder(self, run_id: str) -> Path:
        return self.home / "runs" / run_id

    def result_path(self, run_id: str) -> Path:
        return self.folder(run_id) / RUN_FILE

    def add(
        self, study: Study, owner: str | None = None, started_by: str = "", is_long: bool = False
    ) -> str:
        """Record a run that `owner` is starting now, or else queue it for a server."""
        with self._database.transaction():
            waiting = [] if owner else [t.started_by for t in self._tickets() if not t.is_running]
            if len(waiting) >= MAX_QUEUED_RUNS or (
                started_by and waiting.count(started_by) >= MAX_QUEUED_PER_PERSON
            ):
                raise InputError({"queue": f"{len(waiting)} runs are waiting; cancel one or wait"})
            self._execute(
                """INSERT INTO runs (id, name, criterion, preset, status, in_background, created,
                    owner, heartbeat, study, started_by, is_long)
                VALUES (:id, :name, :criterion, :preset, :status, :owner IS NULL, :now,
                    :owner, :now, :study, :started_by, :is_long)""",
                id=(run_id := secrets.token_hex(6)),
                name=study.name,
                criterion=study.criterion,
                preset=study.preset,
                status="running" if owner else "queued",
                owner=owner,
                study=study.model_dump_json(),
                started_by=started_by,
                is_long=is_long,
            )
        return run_id

    def _tickets(self) -> list[Ticket]:
        """A run that was abandoned is waiting again."""
        rows = self._execute(
            """SELECT id, started_by, is_long, status = 'running' AND heartbeat >= :silent_since
            FROM runs WHERE in_background AND status IN ('queued', 'running') ORDER BY number"""
        )
        return [Ticket(*row) for row in rows]

    def _served(self) -> list[str]:
        latest = "SELECT * FROM runs WHERE owner IS NOT NULL ORDER BY number DESC LIMIT :most"
        rows = self._execute(
            f"SELECT started_by FROM ({latest}) ORDER BY heartbeat", most=_RUNS_REMEMBERED_FOR_TURNS
        )
        return [name for (name,) in rows]

    def places(self) -> dict[str, int]:
        """Each waiting run's place in the queue."""
        tickets = self._tickets()
        return places(tickets, self._served()) if tickets else {}

    def claim(self, owner: str) -> str | None:
        """Take the run whose turn it is, if there is room for it."""
        if not next_to_start(self._tickets()):
            return None
        with self._database.transaction():
            # A run that takes its server down must not do so for ever.
            self._execute(
                """UPDATE runs SET status = 'failed', error = :error, ended = :now, progress = NULL
                WHERE status = 'running' AND heartbeat < :silent_since AND takeovers >= :most""",
                error="The server died each time it ran this. It may be short of memory.",
                most=_MAX_TAKEOVERS,
            )
            run_id = next_to_start(self._tickets(), self._served())
            self._execute(
                """UPDATE runs SET status = 'running', owner = :owner, heartbeat = :now,
                    takeovers = takeovers + (status = 'running')
                WHERE id = :id""",
                id=run_id,
                owner=owner,
            )
        return run_id

    def report(self, run_id: str, owner: str, progress: Progress) -> bool:
        """Record progress and a heartbeat. False means that the run is no longer this owner's."""
        changes = "heartbeat = :now, fraction = :fraction, progress = :progress"
        text = json.dumps(vars(progress))
        return self._update_own(run_id, owner, changes, fraction=progress.fraction, progress=text)

    def release(self, run_id: str, owner: str) -> None:
        """Put a run back in the queue, to carry on from its checkpoints."""
        self._update_own(run_id, owner, "status = 'queued', owner = NULL")

    def end(self, run_id: str, owner: str, status: Status, error: str = "") -> bool:
        changes = "status = :status, error = :error, ended = :now, progress = NULL"
        return self._update_own(run_id, owner, changes, status=status, error=error)

    def _update_own(self, run_id: str, owner: str, changes: str, **values: object) -> bool:
        condition = "id = :id AND owner = :owner AND status = 'running'"
        statement = f"UPDATE runs SET {changes} WHERE {condition}"
        now = time.time()
        return self._database.change(statement, id=run_id, owner=owner, now=now, **values) > 0

    def cancel(self, run_id: str) -> None:
        self._execute(
            """UPDATE runs SET status = 'cancelled', ended = :now, progress = NULL
            WHERE id = :id AND status IN ('queued', 'running')""",
            id=run_id,
        )

    def describe(self, run_id: str, name: str, note: str) -> None:
        if len(note) > MAX_NOTE_LENGTH:
            raise InputError({"note": f"must be at most {MAX_NOTE_LENGTH:,} characters"})
        statement = "UPDATE runs SET name = :name, note = :note WHERE id = :id"
        self._execute(statement, id=run_id, name=Study(name=name).name, note=note)

    def delete(self, run_id: str) -> None:
        """Remove a run and its files. One that is under way has to be cancelled first."""
        entry = self.entry(run_id)
        if entry and not entry.is_active:
            self._execute("DELETE FROM runs WHERE id = :id", id=entry.id)
            shutil.rmtree(self.folder(entry.id), ignore_errors=True)

    def entries(self, most: int = -1) -> list[Entry]:
        """The newest first."""
        rows = self._execute(f"{_ENTRY} ORDER BY number DESC LIMIT :most", most=most)
        return [Entry(*row) for row in rows]

    def search(self, text: str) -> list[Entry]:
        """The runs that have every word in their title, note, criterion, preset, status or
        starter."""

        def matches(entry: Entry) -> bool:
            labels = entry.criterion, entry.preset, entry.status, entry.started_by
            about = " ".join([entry.title, entry.note, *labels])
            return all(word in about.casefold() for word in text.casefold().split())

        return list(filter(matches, self.entries()))

    def entry(self, run_id: str) -> Entry | None:
        rows = self._execute(f"{_ENTRY} WHERE id = :id", id=run_id)
        return Entry(*rows[0]) if rows else None

    def study(self, run_id: str) -> Study:
        [(text, name)] = self._execute("SELECT study, name FROM runs WHERE id = :id", id=run_id)
        try:
            return Study.from_record(json.loads(text) | {"name": name})
        except (ValueError, TypeError):
            problem = "its record is damaged; it can only be deleted"
            raise InputError({f"run {run_id}": problem}) from None

    def progress(self, run_id: str) -> Progress | None:
        [(text,)] = self._execute("SELECT progress FROM runs WHERE id = :id", id=run_id)
        return Progress(**json.loads(text)) if text else None
