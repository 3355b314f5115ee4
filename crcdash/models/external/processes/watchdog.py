"""The process that ends a model's processes and removes their folder, however crcdash ends.

It is run as a script, and imports nothing of ours, so that it starts quickly. Each line of its
input is the id of a process that has started, or the negative of one that has ended.
"""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress

import psutil

TAG_VARIABLE = "CRCDASH_PROCESS_TAG"
"""Descendants inherit it, so they can be found after they lose their parent and leave its group."""


def kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def kill_all(leaders: Iterable[int], tag: str) -> None:
    """The leaders' groups and descendants, and every process whose tag starts with this one."""
    leaders, doomed = set(leaders), set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if pid in leaders or process.environ().get(TAG_VARIABLE, "").startswith(tag):
                doomed.add(process)
                doomed.update(process.children(recursive=True))
    for leader in leaders:
        kill_group(leader)
    for process in doomed:
        with suppress(psutil.Error):
            process.kill()


def main(parent_id: str, folder: str) -> None:
    leaders: set[int] = set()

    def follow() -> None:
        for pid in map(int, sys.stdin):
            if pid > 0:
                leaders.add(pid)
            else:
                leaders.discard(-pid)

    reader = threading.Thread(target=follow, daemon=True)
    reader.start()
    # The input ends with the parent, unless a fork of the parent holds it open.
    with suppress(psutil.Error):
        parent = psutil.Process(int(parent_id))
        while reader.is_alive() and parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            reader.join(0.5)
    reader.join(0.5)
    kill_all(leaders, folder)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
