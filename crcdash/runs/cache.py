"""Named arrays on disk, by key: the cache, and a run's checkpoints. Nothing is pickled."""

import io
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
from cachelib.serializers import BaseSerializer
from flask_caching.backends import FileSystemCache

from crcdash.arrays import Arrays

DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, NotImplementedError)


def read_arrays(source: Path | IO[bytes]) -> Arrays:
    """An npz archive's arrays. Its checksums make damage raise one of `DAMAGED_ARCHIVE`."""
    with np.load(source, allow_pickle=False) as archive:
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
    """Entries never expire. One that is damaged or deleted is a miss, and is made again."""

    serializer = _ArraySerializer()  # type: ignore[assignment]

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder), threshold=0, default_timeout=0)
        self.folder = folder

    def put(self, key: str, arrays: Arrays) -> None:
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)  # the user may delete it at any time
        self.set(key, arrays)
