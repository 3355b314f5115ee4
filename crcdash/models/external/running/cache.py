"""Every simulation of users' own models, kept one by one so that none is lost or run twice."""

import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from crcdash.models.external.processes.calls import Outcome

CACHE_FILE = "simulations.sqlite"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS notes (
    book TEXT, key TEXT, json TEXT NOT NULL, PRIMARY KEY (book, key)
) WITHOUT ROWID
"""
_KEPT = ("outputs", "failure", "seconds", "time_limit")
_CHECKS, _FILES = "checks", "files of "

Value = TypeVar("Value")


class SimulationCache:
    """Simulations by model version, which the column `book` holds. It may be deleted."""

    def __init__(self, cache_folder: Path) -> None:
        self._path = cache_folder / CACHE_FILE

    def outcomes(self, version_id: str, keys: Sequence[str]) -> dict[str, Outcome]:
        return {key: Outcome(**fields) for key, fields in self._read(version_id, keys).items()}

    def record(self, version_id: str, outcomes: Mapping[str, Outcome]) -> None:
        notes = {
            key: {name: getattr(each, name) for name in _KEPT}
            for key, each in outcomes.items()
            if each.is_final
        }
        self._write(version_id, notes)

    def files(self, version_id: str) -> dict[str, dict]:
        """The state of each file that this version's simulations may depend on."""
        query = "SELECT key, json FROM notes WHERE book = ?"
        rows = self._with_database(lambda db: db.execute(query, [_FILES + version_id]).fetchall())
        return {json.loads(name): json.loads(text) for name, text in rows}

    def record_files(self, version_id: str, states: Mapping[str, dict]) -> None:
        # As JSON, since a file's name need not be valid Unicode.
        if states:
            self._write(
                _FILES + version_id, {json.dumps(name): each for name, each in states.items()}
            )

    def delete(self, version_id: str) -> None:
        query = "DELETE FROM notes WHERE book IN (?, ?)"
        self._with_database(lambda db: db.execute(query, [version_id, _FILES + version_id]))

    def check_for(self, identity: str) -> dict | None:
        """A model's `versions`, and the `seconds` that a simulation takes."""
        return self._read(_CHECKS, [identity]).get(identity)

    def set_check(self, identity: str, check: dict) -> None:
        self._write(_CHECKS, {identity: check})

    def _with_database(self, work: Callable[[sqlite3.Connection], Value]) -> Value:
        """A damaged file is set aside, and a new one begun."""
        self._path.parent.mkdir(exist_ok=True)
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
                database.execute(_SCHEMA)
                return work(database)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise
        self._path.replace(self._path.with_suffix(".damaged"))
        return self._with_database(work)

    def _read(self, version_id: str, keys: Sequence[str]) -> dict[str, dict]:
        query = (
            "SELECT key, json FROM notes WHERE book = ? AND key IN (SELECT value FROM json_each(?))"
        )
        rows = self._with_database(
            lambda db: db.execute(query, [version_id, json.dumps(keys)]).fetchall()
        )
        return {key: json.loads(text) for key, text in rows}

    def _write(self, version_id: str, notes: Mapping[str, dict]) -> None:
        rows = [(version_id, key, json.dumps(note)) for key, note in notes.items()]
        self._with_database(
            lambda db: db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)
        )
