"""Named arrays on disk, by key: the cache, and a run's checkpoints. Nothing is pickled."""

import io
import os
import shutil
import threading
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
from cachelib.serializers import BaseSerializer
from filelock import FileLock, Timeout
from flask_caching.backends import FileSystemCache

from crcdash.arrays import Arrays
from crcdash.errors import InputError
from crcdash.io.numerals import parse_number

DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, NotImplementedError)
# numpy parses headers with `ast`, which two threads cannot use at once in early Python 3.11 and
# 3.12 (python/cpython#106905).
HEADER_LOCK = threading.Lock()
# The cache leaves this much of a disk, so that results can still be stored. It is a judgement.
_ROOM_FOR_RUNS = 100_000_000
_HEADER_BYTES = 4
_SECONDS_TO_RESUME = 86_400  # a judgement: an interrupted run can be taken up the next day


def largest_cache_bytes() -> float:
    try:
        return 1e9 * parse_number(os.environ.get("CRCDASH_CACHE_GB") or "10")
    except ValueError as error:
        raise InputError({"CRCDASH_CACHE_GB": str(error)}) from None


def read_arrays(source: Path | IO[bytes]) -> Arrays:
    """An npz archive's arrays. Its checksums make damage raise one of `DAMAGED_ARCHIVE`."""
    with HEADER_LOCK, np.load(source, allow_pickle=False) as archive:
        return dict(archive)


class _ArraySerializer(BaseSerializer):
    def dump(self, value: Arrays, f: IO[bytes], protocol: int = 0) -> None:  # type: ignore[override]
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, **value)
        f.write(archive.getbuffer())

    def load(self, f: IO[bytes]) -> Arrays | None:
        try:
            return read_arrays(io.BytesIO(f.read()))
        except DAMAGED_ARCHIVE:
            return None


class ArrayCache(FileSystemCache):
    """Entries go only when `trim` finds too many. One that is damaged or deleted is a miss,
    and is made again."""

    serializer = _ArraySerializer()  # type: ignore[assignment]

    def __init__(self, folder: Path) -> None:
        largest_cache_bytes()  # a limit that cannot be read is refused before any run
        super().__init__(str(folder), threshold=0, default_timeout=0)
        self.folder = folder

    @property
    def is_empty(self) -> bool:
        with suppress(OSError):
            return not any(map(Path.is_file, self.folder.iterdir()))
        return True

    def has(self, key: str) -> bool:
        """Asking counts as a use. The library would log a traceback for an empty file."""
        with suppress(OSError):
            os.utime(path := Path(self._get_filename(key)))
            return path.stat().st_size > _HEADER_BYTES
        return False

    def get(self, key: str) -> Arrays | None:
        return super().get(key) if self.has(key) else None

    def put(self, key: str, arrays: Arrays) -> None:
        """An entry that does not fit on the disk is only a miss for later."""
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)  # the user may delete it at any time
            size = sum(array.nbytes for array in arrays.values())
            if shutil.disk_usage(self.folder).free > _ROOM_FOR_RUNS + size:
                self.set(key, arrays)

    @contextmanager
    def claim(self, key: str) -> Iterator[bool]:
        """Whether it falls to us to make an entry. A claim ends with its process, however that
        ends."""
        lock = FileLock(self.folder / "claims" / key, blocking=False, thread_local=False)
        try:
            lock.acquire()
        except OSError as error:
            yield not isinstance(error, Timeout)
            return
        try:
            yield True
        finally:
            lock.release()
            with suppress(OSError):
                Path(lock.lock_file).unlink()  # at worst, two runs then make the same entry

    def trim(self) -> None:
        """Drop the entries used longest ago, down to the limit. Runs hold what they have read,
        and recent checkpoints stay."""
        entries = []
        for path in [*self.folder.glob("*"), *self.folder.glob("checkpoints/*/*")]:
            with suppress(OSError):
                if path.is_file() and not path.name.startswith("simulations."):
                    entries.append((path.stat().st_mtime, path.stat().st_size, path))
        room = largest_cache_bytes()
        for used, size, path in sorted(entries, reverse=True):
            may_resume = path.parent != self.folder and time.time() - used < _SECONDS_TO_RESUME
            if (room := room - size) < 0 and not may_resume:
                path.unlink(missing_ok=True)
