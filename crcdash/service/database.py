"""The SQLite file that holds the record of runs and the accounts. Any processes may share it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from crcdash.errors import InputError

DATABASE_FILE = "runs.sqlite"

# A database at version n has had the first n of these.
_MIGRATIONS = (
    [
        """CREATE TABLE IF NOT EXISTS runs (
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
        )"""
    ],
    [
        "ALTER TABLE runs ADD COLUMN started_by TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE runs ADD COLUMN is_long INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE runs ADD COLUMN takeovers INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX runs_by_status ON runs (status)",
        "CREATE TABLE accounts (name TEXT PRIMARY KEY, role TEXT NOT NULL, hash TEXT NOT NULL)",
    ],
)


def _check_sqlite() -> None:
    """The cache of simulations needs `json_each`. That came in 3.9, after all else that is used,
    and a build may leave it out."""
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("SELECT value FROM json_each('[]')")
    except sqlite3.OperationalError:
        problem = (
            "has no JSON functions; use a Python whose SQLite is 3.9 or later and has them, such "
            "as one from python.org, conda-forge or uv"
        )
        raise InputError({f"SQLite {sqlite3.sqlite_version}": problem}) from None


class Database:
    """Each thread keeps its connection: opening one needs room on a disk that may have filled."""

    def __init__(self, home: Path) -> None:
        _check_sqlite()
        self.path, self._own = home / DATABASE_FILE, threading.local()
        if self._version() < len(_MIGRATIONS):
            self._migrate()
        if self._version() > len(_MIGRATIONS):
            raise InputError({str(home): "was written by a newer crcdash; upgrade to use it"})

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._own, "connection"):
            self._own.connection = sqlite3.connect(self.path, timeout=30, isolation_level=None)
        return self._own.connection

    def execute(self, statement: str, **values: object) -> list[tuple]:
        return self.connection.execute(statement, values).fetchall()

    def change(self, statement: str, **values: object) -> int:
        """Gives the number of rows changed. RETURNING would need SQLite 3.35."""
        return self.connection.execute(statement, values).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """No other process writes while it lasts."""
        self.execute("BEGIN IMMEDIATE")
        with self.connection:
            yield

    def _version(self) -> int:
        return self.execute("PRAGMA user_version")[0][0]

    def _migrate(self) -> None:
        from filelock import FileLock

        # Changing the journal mode does not wait for another process that is doing the same.
        with FileLock(self.path.with_suffix(".lock")):
            self.execute("PRAGMA journal_mode = WAL")
            with self.transaction():
                for version, statements in list(enumerate(_MIGRATIONS, start=1))[self._version() :]:
                    for statement in (*statements, f"PRAGMA user_version = {version}"):
                        self.execute(statement)
