"""A scheduler, workers and a server as real processes, for tests and benchmarks of faults."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pandas as pd
import psutil

from crcdash.calibration.run_file import read_run
from crcdash.compute.cluster.certificates import make_certificates
from crcdash.service.store import RunStore
from tests.web.server import Server

CRCDASH = [sys.executable, "-m", "crcdash"]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def family(process):
    with suppress(psutil.NoSuchProcess):
        return [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    return []


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def kill(process):
    """As when its container or machine dies."""
    for member in family(process):
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


class Instance:
    """`supervise` starts again whatever has ended, as Compose would."""

    def __init__(self, folder, workers=1, host="127.0.0.1", before=(), **environment):
        make_certificates(folder / "tls")
        self.folder, self.store, self.port = folder, RunStore(folder / "home"), free_port()
        self.address = f"tls://{host}:{self.port}"
        self.environment = {"CRCDASH_TLS": str(folder / "tls")} | environment
        self.log = (folder / "log").open("a")
        self._commands = {"scheduler": ["scheduler", "--host", host, "--port", str(self.port)]}
        self._commands |= {
            f"worker{n}": ["worker", self.address, "--count", "1"] for n in range(workers)
        }
        self.processes, self.server, self._before = {}, None, before

    def start(self, name, arguments, before=(), **options):
        self.processes[name] = subprocess.Popen(
            [*before, *CRCDASH, *arguments],
            env=os.environ | self.environment,
            stdout=self.log,
            stderr=self.log,
            **options,
        )

    def supervise(self):
        for name, arguments in self._commands.items():
            if name not in self.processes or self.processes[name].poll() is not None:
                self.start(name, arguments, self._before)
        if self.server is None or self.server.process.poll() is not None:
            self.server = Server(
                self.store.home,
                [*self._before, *CRCDASH, "serve"],
                arguments=["--scheduler", self.address],
                env=self.environment,
                stderr=self.log,
            )
            self.processes["server"] = self.server.process

    @property
    def logged(self):
        return (self.folder / "log").read_text()

    def until(self, condition):
        return wait_until(lambda: self.supervise() or condition())

    def finished(self, run_id):
        self.until(lambda: not self.store.entry(run_id).is_active)
        assert self.store.entry(run_id).status == "done", self.store.entry(run_id).error
        return read_run(self.store.result_path(run_id))

    def __enter__(self):
        try:
            self.supervise()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            kill(process)
        self.log.close()


def assert_same_result(run, undisturbed):
    for table in ("sets", "convergence", "history"):
        pd.testing.assert_frame_equal(
            getattr(run, table), getattr(undisturbed, table), check_exact=True
        )
    assert run.verification == undisturbed.verification
