"""A live instance as one zip file, and back."""

import os
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from crcdash.errors import InputError
from crcdash.io.atomic import atomic_write
from crcdash.models.external.running.cache import CACHE_FILE
from crcdash.service.database import DATABASE_FILE
from crcdash.service.store import RunStore

_SIMULATIONS = f"cache/{CACHE_FILE}"
_MEMBER = re.compile(rf"{DATABASE_FILE}|{_SIMULATIONS}|runs/\w+/run\.npz|tables/\w+/\w[\w.-]*")


def back_up(store: RunStore, file: Path) -> tuple[int, list[str]]:
    """Gives the number of runs, and what could not be saved.

    Of the cache it takes only what is dear: the simulations of users' models.
    """
    if file.exists():
        raise InputError({str(file): "exists; choose another name"})
    umask = os.umask(0o077)  # it holds the passwords' hashes, so only its owner may ever open it
    try:
        with (
            atomic_write(file) as stream,
            zipfile.ZipFile(stream, "w") as archive,
            TemporaryDirectory(dir=file.parent) as scratch,
        ):
            return _fill(archive, store, scratch)
    finally:
        os.umask(umask)


def _fill(archive: zipfile.ZipFile, store: RunStore, scratch: str) -> tuple[int, list[str]]:
    missed, record = [], _snapshot(store.home / DATABASE_FILE, scratch)
    with closing(sqlite3.connect(record, isolation_level=None)) as database:
        runs = database.execute("SELECT id, status FROM runs").fetchall()
        for run_id, status in runs:
            if status == "done" and _add(archive, store.home, store.result_path(run_id)):
                continue
            if store.entry(run_id) is None:  # deleted since the snapshot
                database.execute("DELETE FROM runs WHERE id = ?", [run_id])
            elif status == "done":
                missed.append(f"run {run_id}, whose file is missing")
    archive.write(record, DATABASE_FILE, zipfile.ZIP_DEFLATED)
    if (simulations := store.home / _SIMULATIONS).exists():
        try:
            archive.write(_snapshot(simulations, scratch), _SIMULATIONS, zipfile.ZIP_DEFLATED)
        except sqlite3.DatabaseError as error:
            missed.append(f"{_SIMULATIONS}: {error}")
    for table in store.home.glob("tables/*/[!.]*"):
        if _MEMBER.fullmatch(table.relative_to(store.home).as_posix()):
            _add(archive, store.home, table)
    return len(runs), missed


def _snapshot(database: Path, folder: str) -> Path:
    copy = Path(folder, database.name)
    with (
        closing(sqlite3.connect(database, timeout=30)) as live,
        closing(sqlite3.connect(copy)) as still,
    ):
        live.backup(still)
    return copy


def _add(archive: zipfile.ZipFile, home: Path, path: Path) -> bool:
    with suppress(FileNotFoundError):
        archive.write(path, path.relative_to(home))
        return True
    return False


def restore(file: Path, home: Path) -> int:
    """Into a home that has never been used, so that nothing is replaced. Gives the number of
    runs."""
    if (home / DATABASE_FILE).exists():
        raise InputError({str(home): "is in use; restore into a new CRCDASH_HOME"})
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(file) as archive, TemporaryDirectory(dir=home) as scratch:
            names = archive.namelist()
            if DATABASE_FILE not in names or not all(map(_MEMBER.fullmatch, names)):
                raise zipfile.BadZipFile
            archive.extractall(scratch)
            # The record comes last, so that a restore that was cut short can be made again.
            for folder in filter(Path.is_dir, Path(scratch).iterdir()):
                target = home / folder.name
                shutil.copytree(folder, target, copy_function=shutil.move, dirs_exist_ok=True)
            Path(scratch, DATABASE_FILE).replace(home / DATABASE_FILE)
    except (zipfile.BadZipFile, FileNotFoundError):
        raise InputError({str(file): "is missing, damaged, or not a crcdash backup"}) from None
    return len(RunStore(home).entries())
