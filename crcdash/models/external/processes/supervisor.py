"""The subprocesses in which users' models run, so that any can be timed out or stopped."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any

from crcdash.compute import stopping
from crcdash.models.external.processes import watchdog

Process = subprocess.Popen[bytes]

# Each worker is given one core.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_SECONDS_BETWEEN_TICKS = 0.05

# Apart from ours, so that Ctrl-C is not taken for a failure of the model.
_DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}


def python_command(script: str) -> list[str]:
    # -P keeps our own folder's modules from shadowing the user's.
    return [sys.executable, "-P", "-B", script]


@dataclass
class Deadline:
    time: float
    tick: Callable[[], None]
    has_expired: bool = False


class Supervisor:
    """One run's processes. They and `folder` go when it is closed, or when this process dies."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock, self._deadline_lock = threading.Lock(), threading.Lock()
        self._closed = threading.Event()
        self._deadlines: dict[Process, Deadline] = {}
        self._tags: dict[Process, str] = {}
        command = [*python_command(watchdog.__file__), str(os.getpid()), str(folder)]
        self._watchdog = subprocess.Popen(
            command, bufsize=0, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, **_DETACHED
        )
        threading.Thread(target=self._keep_deadlines, name="deadlines", daemon=True).start()

    def start(self, command: Sequence[str], folder: Path, **streams: IO[bytes] | int) -> Process:
        tag = f"{self.folder}:{os.urandom(8).hex()}"
        environment = _ONE_THREAD | dict(os.environ) | {watchdog.TAG_VARIABLE: tag}
        options: dict[str, Any] = {"cwd": folder, "env": environment, **_DETACHED, **streams}
        with self._lock:
            stopping.check()
            process = subprocess.Popen(command, **options)
            self._tags[process] = tag
            self._tell_watchdog(process.pid)
        return process

    def kill(self, process: Process) -> None:
        """With whatever it has started, even if it has died itself."""
        if tag := self._tags.get(process):
            watchdog.kill_all([process.pid], tag)

    def finish(self, process: Process) -> None:
        # A search of every process is too slow to follow each simulation that ends well.
        if process.poll() == 0:
            watchdog.kill_group(process.pid)
        else:
            self.kill(process)
        process.wait()
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):
                pipe.close()
        with self._lock:
            self._tags.pop(process, None)
            self._tell_watchdog(-process.pid)

    @contextmanager
    def time_limit(
        self, process: Process, seconds: float, tick: Callable[[], None]
    ) -> Iterator[Deadline]:
        """Kills the process if the block takes longer. `tick` is called now and then meanwhile."""
        deadline = self._deadlines[process] = Deadline(time.monotonic() + seconds, tick)
        try:
            yield deadline
        finally:
            with self._deadline_lock:
                self._deadlines.pop(process, None)

    def _keep_deadlines(self) -> None:
        """One thread for all, as starting a timer would cost more than a fast simulation."""
        while not self._closed.wait(_SECONDS_BETWEEN_TICKS):
            for process, deadline in self._deadlines.copy().items():
                with self._deadline_lock, suppress(OSError, ValueError):
                    if self._deadlines.get(process) is not deadline:
                        continue
                    deadline.has_expired = time.monotonic() >= deadline.time
                    # The children of a dead process may be holding its pipe open.
                    if deadline.has_expired or process.poll():
                        self.kill(process)
                    deadline.tick()

    def stop_all(self) -> None:
        with self._lock:
            processes = list(self._tags)
        watchdog.kill_all([process.pid for process in processes], str(self.folder))
        for process in processes:
            process.wait()
            self._tell_watchdog(-process.pid)

    def close(self) -> None:
        self._closed.set()
        self._watchdog.communicate()

    def _tell_watchdog(self, number: int) -> None:
        assert self._watchdog.stdin
        with suppress(OSError, ValueError):
            self._watchdog.stdin.write(b"%d\n" % number)
