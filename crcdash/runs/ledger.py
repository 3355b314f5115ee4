"""Every simulation of users' own models, kept one by one so that none is lost or run twice."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from crcdash.simulators.own.calls import Outcome

LEDGER_FILE = "simulations.sqlite"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS notes (
    book TEXT, key TEXT, json TEXT NOT NULL, PRIMARY KEY (book, key)
) WITHOUT ROWID
"""
_CHECKS = "checks"
_KEYS_A_QUERY = 500


class Ledger:
    """A book holds one version of one model. It is part of the cache, and may be deleted."""

    def __init__(self, cache_folder: Path) -> None:
        self._path = cache_folder / LEDGER_FILE

    def outcomes(self, book: str, keys: Sequence[str]) -> dict[str, Outcome]:
        return {key: Outcome(**fields) for key, fields in self._read(book, keys).items()}

    def record(self, book: str, outcomes: Mapping[str, Outcome]) -> None:
        self._write(book, {key: vars(each) for key, each in outcomes.items() if each.is_final})

    def check_for(self, identity: str) -> dict | None:
        """The simulation to replay for a model: its `values`, `seed` and `seconds`."""
        return self._read(_CHECKS, [identity]).get(identity)

    def set_check(self, identity: str, check: dict) -> None:
        self._write(_CHECKS, {identity: check})

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
            try:
                database.execute(_SCHEMA)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                    raise
                self._path.unlink(missing_ok=True)
                with self._database() as anew:
                    yield anew
            else:
                yield database

    def _read(self, book: str, keys: Sequence[str]) -> dict[str, dict]:
        found: dict[str, dict] = {}
        with self._database() as database:
            for start in range(0, len(keys), _KEYS_A_QUERY):
                some = keys[start : start + _KEYS_A_QUERY]
                query = (
                    "SELECT key, json FROM notes WHERE book = ? AND key IN "
                    f"({','.join('?' * len(some))})"
                )
                found |= {
                    key: json.loads(text) for key, text in database.execute(query, [book, *some])
                }
        return found

    def _write(self, book: str, notes: Mapping[str, dict]) -> None:
        rows = [(book, key, json.dumps(note)) for key, note in notes.items()]
        with self._database() as database:
            database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)
