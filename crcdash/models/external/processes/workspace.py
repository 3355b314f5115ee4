"""A private mirror of a model's folder, so that simulations cannot touch each other's files.

Small files are copied, since a model may rewrite them in place, and the rest are linked. The
folders above are mirrored as links too, for paths such as `../data`.
"""

import os
import shutil
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from crcdash.compute import stopping
from crcdash.models.external.processes.inputs import entries_of, is_tool_folder

MAX_ENTRIES = 1_000
MAX_FILE_BYTES = 10_000_000
MAX_TOTAL_BYTES = 50_000_000
"""All three are judgements: a copy isolates a file, but costs each worker time and disk."""

# Access times are set to this, in 1990, so that a later one shows that the model read the file.
_UNREAD_NS = 631_152_000 * 10**9


class Workspace:
    def __init__(self, original: Path, root: Path) -> None:
        self._root, self._anchor = root, Path(original.anchor)
        self._stamps: dict[str, tuple[int, int]] = {}
        self._copied_bytes: dict[str, int] = {}
        self._originals: dict[str, int] = {}
        """When each copy's original had last been modified."""
        self._first_contents: dict[str, bytes] | None = None
        self._reported: set[tuple[str, bool]] = set()
        self.folder = self._mirrored(original)
        self.folder.mkdir(parents=True)
        self._fill(original)
        for parent in original.parents:
            for entry in entries_of(parent):
                if not os.path.lexists(self._mirrored(Path(entry))):
                    self._link(Path(entry))

    def path_for(self, path: Path) -> Path:
        """Where a file or folder is in the mirror. One that is only linked keeps its own path."""
        with suppress(ValueError):
            mirrored = self._mirrored(path.resolve())
            # In this order, as following a link would count as reading it.
            if mirrored.is_relative_to(self.folder) and mirrored.resolve() == mirrored:
                return mirrored
        return path

    def is_new(self, path: str) -> bool:
        """Whether the model made this file here."""
        is_inside = Path(path).is_relative_to(self._root)
        return is_inside and path not in self._stamps and Path(path).is_file()

    def is_outdated(self, original: str) -> bool:
        """Whether a file has changed since it was copied here."""
        with suppress(OSError, ValueError):
            if (copy := str(self._mirrored(Path(original)))) in self._originals:
                return self._originals[copy] != Path(original).stat().st_mtime_ns
        return False

    def original_of(self, path: str) -> str:
        if Path(path).is_relative_to(self._root):
            return str(self._anchor / Path(path).relative_to(self._root))
        return path

    def newly_used(self) -> tuple[set[str], set[str]]:
        """The originals of what has been read and written since the last call. Reads show only
        where the file system keeps access times."""
        used = set()
        for path, status in _walk(str(self._root)):
            if self._stamps.get(path) != (status.st_mtime_ns, status.st_size):
                used.add((path, True))
            elif status.st_atime_ns > _UNREAD_NS:
                used.add((path, False))
        used -= self._reported
        self._reported |= used
        written = {path for path, is_written in used if is_written}
        if self._first_contents is None:
            self._first_contents = {path: _start_of(Path(path)) for path in written}
        read = {self.original_of(path) for path, is_written in used if not is_written}
        return read, set(map(self.original_of, written))

    def hand_back(self) -> None:
        """Put new files, and lines added to logs, where the model meant them to go. Nothing of
        the user's is replaced."""
        for path, status in _walk(str(self._root)):
            file, original = Path(path), Path(self.original_of(path))
            if self._stamps.get(path) == (status.st_mtime_ns, status.st_size) or file.is_symlink():
                continue
            with suppress(OSError):
                if not os.path.lexists(original):
                    original.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(file, original)
                elif self._was_appended_to(file, original):
                    with file.open("rb") as source, original.open("ab") as target:
                        source.seek(self._copied_bytes.get(path, 0))
                        shutil.copyfileobj(source, target)

    def _was_appended_to(self, file: Path, original: Path) -> bool:
        if not file.is_file() or file.samefile(original):
            return False
        if size := self._copied_bytes.get(str(file)):
            before = _start_of(original)[:size]
        elif file.suffix == ".log":
            return True
        else:
            before = (self._first_contents or {}).get(str(file), b"")
        return 0 < len(before) < file.stat().st_size and _start_of(file).startswith(before)

    def _mirrored(self, path: Path) -> Path:
        return self._root / path.relative_to(self._anchor)

    def _fill(self, original: Path) -> None:
        """Breadth first, so that what lies deep in a huge folder is what gets linked."""
        waiting, count, room = deque(entries_of(original)), 0, MAX_TOTAL_BYTES
        while waiting:
            stopping.check()
            entry, count = waiting.popleft(), count + 1
            path = Path(entry)
            with suppress(OSError):
                if entry.is_dir(follow_symlinks=False) and not is_tool_folder(path):
                    inside = entries_of(path)
                    if not inside or count + len(waiting) + len(inside) <= MAX_ENTRIES:
                        self._mirrored(path).mkdir()
                        waiting.extend(inside)
                        continue
                elif (
                    entry.is_file(follow_symlinks=False)
                    and count <= MAX_ENTRIES
                    and entry.stat().st_size <= min(MAX_FILE_BYTES, room)
                ):
                    self._copy(path)
                    room -= entry.stat().st_size
                    continue
            if not self._link(path) and path.is_file():
                with suppress(OSError):
                    self._copy(path)

    def _copy(self, path: Path) -> None:
        self._originals[str(self._mirrored(path))] = path.stat().st_mtime_ns
        copy = Path(shutil.copy2(path, self._mirrored(path)))
        os.utime(copy, ns=(_UNREAD_NS, copy.stat().st_mtime_ns))
        self._copied_bytes[str(copy)] = self._note(copy).st_size

    def _link(self, path: Path) -> bool:
        link = self._mirrored(path)
        try:
            _make_link(link, path)
        except OSError:
            return False
        status = self._note(link)
        if link.is_symlink() and os.utime in os.supports_follow_symlinks:
            os.utime(link, ns=(_UNREAD_NS, status.st_mtime_ns), follow_symlinks=False)
        else:
            self._reported.add((str(link), False))  # its access time tells nothing
        return True

    def _note(self, path: Path) -> os.stat_result:
        status = path.lstat()
        self._stamps[str(path)] = status.st_mtime_ns, status.st_size
        return status


def _make_link(link: Path, target: Path) -> None:
    try:
        link.symlink_to(target, sys.platform == "win32" and target.is_dir())
    except OSError:  # Windows allows symbolic links only to administrators and developers
        if sys.platform == "win32" and target.is_dir():
            import _winapi

            _winapi.CreateJunction(str(target), str(link))
        else:
            link.hardlink_to(target)


def _walk(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    """Files and links. It follows no link, nor a junction."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False) and not getattr(status, "st_reparse_tag", 0):
                    yield from _walk(entry.path)
                else:
                    yield entry.path, status


def _start_of(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(MAX_FILE_BYTES)
    return b""
