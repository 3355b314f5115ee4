"""What one simulation at a time runs in: a working folder, and files for what it prints."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from crcdash.compute import stopping
from crcdash.models.external.processes.inputs import WORK_PREFIX
from crcdash.models.external.processes.supervisor import Process, Supervisor
from crcdash.models.external.processes.workspace import Workspace

MAX_ANSWER_BYTES = 4_000_000
_MAX_CAPTURED_BYTES = 50_000_000
"""Both limits are judgements: far above any real answer, and far below a full disk."""


class Capture:
    """A file, since a pipe that a grandchild holds open would outlast the time limit."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("ab", buffering=0)
        self._path, self._tail = path, b""

    def take(self, max_bytes: int) -> bytes:
        """The end of what has been printed. The file is left empty."""
        parts, self._tail = [self._tail], b""
        if size := self._path.stat().st_size:
            with self._path.open("rb", buffering=0) as printed:
                printed.seek(max(size - max_bytes, 0))
                # The second read catches up with a model that is still printing.
                parts += [printed.read(max_bytes), printed.read(max_bytes)]
                self.file.truncate(0)
            self.file.seek(0)
        return b"".join(parts)[-max_bytes:]

    def trim(self) -> None:
        """So that a model that prints without end cannot fill the disk."""
        if self._path.stat().st_size > _MAX_CAPTURED_BYTES:
            self._tail = self.take(MAX_ANSWER_BYTES)


class Slot:
    def __init__(self, supervisor: Supervisor, folder: Path, in_place: bool) -> None:
        self.supervisor, self.in_place = supervisor, in_place
        root = Path(mkdtemp(prefix="", dir=supervisor.folder))
        self.workspace = None if in_place else Workspace(folder.resolve(), root / "files")
        self.folder = self.workspace.folder if self.workspace else folder
        self.stdout, self.stderr = Capture(root / "stdout"), Capture(root / "stderr")
        self.host: Process | None = None
        self.next_scan = 0.0

    def path_for(self, path: str) -> str:
        return str(self.workspace.path_for(Path(path))) if self.workspace else path

    def trim(self) -> None:
        self.stdout.trim()
        self.stderr.trim()

    def end_host(self) -> None:
        host, self.host = self.host, None
        if host:
            self.supervisor.finish(host)


@dataclass
class _Pool:
    supervisor: Supervisor
    slots: list[Slot] = field(default_factory=list)
    idle: list[Slot] = field(default_factory=list)


_lock = threading.Lock()
_pools: dict[str, _Pool] = {}


@contextmanager
def borrowed(folder: str, in_place: bool) -> Iterator[Slot]:
    """A slot of the current run that nothing else is using."""
    with _lock:
        stopping.check()
        if (session := stopping.current()) not in _pools:
            _pools[session] = _Pool(Supervisor(Path(mkdtemp(prefix=WORK_PREFIX)).resolve()))
        pool = _pools[session]
        if slot := next((each for each in pool.idle if each.in_place == in_place), None):
            pool.idle.remove(slot)
    if slot is None:
        pool.slots.append(slot := Slot(pool.supervisor, Path(folder), in_place))
    try:
        yield slot
    finally:
        pool.idle.append(slot)


def end_session(session: str) -> None:
    """Stop a run's chunks in this process, and every process that they started."""
    stopping.end(session)
    with _lock:
        pool = _pools.pop(session, None)
    if pool is None:
        return
    try:
        pool.supervisor.stop_all()
        for slot in pool.slots:
            slot.end_host()
            slot.stdout.file.close()
            slot.stderr.file.close()
            if slot.workspace:
                slot.workspace.hand_back()
    finally:
        pool.supervisor.close()
