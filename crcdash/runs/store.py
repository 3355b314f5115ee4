"""The record of runs, in SQLite. Any number of processes may share it."""

import json
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from crcdash.errors import InputError
from crcdash.runs.cache import ArrayCache
from crcdash.runs.home import home_folder
from crcdash.runs.progress import Progress
from crcdash.runs.run import Run
from crcdash.runs.run_file import RUN_FILE
from crcdash.study.study import Study

Status = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]

MOST_QUEUED_RUNS = 100
LONGEST_NOTE = 5_000
SILENT_SECONDS = 20.0
"""A running run whose owner has been silent for this long has been abandoned."""

_SCHEMA_VERSION = 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    criterion TEXT NOT NULL,
    preset TEXT NOT NULL,
    status TEXT NOT NULL,
    in_background INTEGER NOT NULL,
    created REAL NOT NULL,
    ended REAL,
    owner TEXT,
    heartbeat REAL,
    fraction REAL NOT NULL DEFAULT 0,
    error TEXT NOT NULL DEFAULT '',
    note TEXT NOT NULL DEFAULT '',
    study TEXT NOT NULL,
    progress TEXT
);
PRAGMA user_version = {_SCHEMA_VERSION};
"""
# A command line or script that falls silent is not taken over: its user may have killed it.
_ENTRY = """
SELECT id, number, name, criterion, preset,
    CASE WHEN status = 'running' AND NOT in_background AND heartbeat < :silent_since
        THEN 'interrupted' ELSE status END,
    created, fraction, error, note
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
        self.home = home or home_folder()
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.cache = ArrayCache(self.home / "cache")
            with self._database() as database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version == 0:
                    database.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            problem = f"cannot hold runs ({error}); set CRCDASH_HOME to a folder that can"
            raise InputError({str(self.home): problem}) from None
        if version > _SCHEMA_VERSION:
            raise InputError({str(self.home): "was written by a newer crcdash; upgrade to use it"})

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        path = self.home / "runs.sqlite"
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as database:
            yield database

    def _execute(self, statement: str, **values: object) -> list[tuple]:
        now = time.time()
        values |= {"now": now, "silent_since": now - SILENT_SECONDS}
        with self._database() as database:
            return database.execute(statement, values).fetchall()

    def folder(self, run_id: str) -> Path:
        return self.home / "runs" / run_id

    def result_path(self, run_id: str) -> Path:
        return self.folder(run_id) / RUN_FILE

    def add(self, study: Study, owner: str | None = None) -> str:
        """Record a run that `owner` is starting now, or else queue it for a server."""
        added = self._execute(
            """INSERT INTO runs (id, name, criterion, preset, status, in_background, created,
                owner, heartbeat, study)
            SELECT :id, :name, :criterion, :preset, :status, :owner IS NULL, :now,
                :owner, :now, :study
            WHERE :owner IS NOT NULL OR (SELECT count(*) FROM runs WHERE status = 'queued') < :most
            RETURNING id""",
            id=secrets.token_hex(6),
            name=study.name,
            criterion=study.criterion,
            preset=study.preset,
            status="running" if owner else "queued",
            owner=owner,
            study=study.model_dump_json(),
            most=MOST_QUEUED_RUNS,
        )
        if not added:
            raise InputError({"queue": f"{MOST_QUEUED_RUNS} runs are waiting; cancel one or wait"})
        return added[0][0]

    def claim(self, owner: str) -> str | None:
        """Take the oldest background run that is queued or abandoned."""
        claimed = self._execute(
            """UPDATE runs SET status = 'running', owner = :owner, heartbeat = :now
            WHERE number = (
                SELECT min(number) FROM runs WHERE in_background
                AND (status = 'queued' OR status = 'running' AND heartbeat < :silent_since)
            ) RETURNING id""",
            owner=owner,
        )
        return claimed[0][0] if claimed else None

    def report(self, run_id: str, owner: str, progress: Progress) -> bool:
        """Record progress and a heartbeat. False means that the run is no longer this owner's."""
        return self._update_own(
            run_id,
            owner,
            "heartbeat = :now, fraction = :fraction, progress = :progress",
            fraction=progress.fraction,
            progress=json.dumps(vars(progress)),
        )

    def release(self, run_id: str, owner: str) -> None:
        """Put a run back in the queue, to carry on from its checkpoints."""
        self._update_own(run_id, owner, "status = 'queued', owner = NULL")

    def end(self, run_id: str, owner: str, status: Status, error: str = "") -> bool:
        changes = "status = :status, error = :error, ended = :now, progress = NULL"
        return self._update_own(run_id, owner, changes, status=status, error=error)

    def _update_own(self, run_id: str, owner: str, changes: str, **values: object) -> bool:
        condition = "id = :id AND owner = :owner AND status = 'running'"
        statement = f"UPDATE runs SET {changes} WHERE {condition} RETURNING id"
        return bool(self._execute(statement, id=run_id, owner=owner, **values))

    def cancel(self, run_id: str) -> None:
        self._execute(
            """UPDATE runs SET status = 'cancelled', ended = :now, progress = NULL
            WHERE id = :id AND status IN ('queued', 'running')""",
            id=run_id,
        )

    def describe(self, run_id: str, name: str, note: str) -> None:
        if len(note) > LONGEST_NOTE:
            raise InputError({"note": f"must be at most {LONGEST_NOTE:,} characters"})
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
        """The runs that have every word in their title, note, criterion, preset or status."""

        def matches(entry: Entry) -> bool:
            about = " ".join([entry.title, entry.note, entry.criterion, entry.preset, entry.status])
            return all(word in about.casefold() for word in text.casefold().split())

        return list(filter(matches, self.entries()))

    def entry(self, run_id: str) -> Entry | None:
        rows = self._execute(f"{_ENTRY} WHERE id = :id", id=run_id)
        return Entry(*rows[0]) if rows else None

    def study(self, run_id: str) -> Study:
        [(text, name)] = self._execute("SELECT study, name FROM runs WHERE id = :id", id=run_id)
        return Study(**json.loads(text) | {"name": name})

    def progress(self, run_id: str) -> Progress | None:
        [(text,)] = self._execute("SELECT progress FROM runs WHERE id = :id", id=run_id)
        return Progress(**json.loads(text)) if text else None
