"""The subprocesses in which users' models run, so that any can be timed out or stopped."""

import os
import subprocess
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

import psutil

from crcdash import stopping
from crcdash.errors import RunFailedError

Process = subprocess.Popen[bytes]

# Each worker is given one core.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_lock = threading.Lock()
_by_session: defaultdict[str, set[Process]] = defaultdict(set)


def start(session: str, command: Sequence[str], folder: str, **streams: IO[bytes] | int) -> Process:
    options: dict[str, Any] = {"cwd": folder, "env": _ONE_THREAD | dict(os.environ), **streams}
    with _lock:
        stopping.check()
        try:
            # Apart from ours, so that Ctrl-C is not taken for a failure of the model.
            process = subprocess.Popen(command, start_new_session=True, **options)
        except OSError as error:
            raise RunFailedError(
                f"{command[0]} cannot be started in {folder}: {error.strerror}."
            ) from None
        _by_session[session].add(process)
    return process


def kill(process: Process) -> None:
    """With whatever it has started."""
    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(True) if process.poll() is None else []:
            with suppress(psutil.Error):
                child.kill()
    process.kill()


def finish(session: str, process: Process) -> None:
    kill(process)
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
    with _lock:
        _by_session.get(session, set()).discard(process)


@contextmanager
def time_limit(process: Process, seconds: float) -> Iterator[threading.Event]:
    """Kills the process if the block takes longer, and sets the event to say so."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        kill(process)

    timer = threading.Timer(seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        yield expired
    finally:
        timer.cancel()


def end_session(session: str) -> None:
    with _lock:
        processes = _by_session.pop(session, set())
    for process in processes:
        kill(process)
        process.wait()
