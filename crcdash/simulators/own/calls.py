"""One simulation of a user's function or command."""

import json
import math
import re
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryFile
from typing import IO, Any

from crcdash import stopping
from crcdash.errors import RunFailedError
from crcdash.simulators.own import host, processes
from crcdash.simulators.own.processes import Process

_LEAST_SECONDS_TO_LOAD = 120.0
_LONGEST_ANSWER_BYTES = 4_000_000
_idle_hosts: defaultdict[str, list[Process]] = defaultdict(list)


@dataclass(frozen=True)
class Outcome:
    outputs: dict[str, float] = field(default_factory=dict)
    failure: str = ""
    seconds: float = 0.0
    is_final: bool = True
    """False if the process was killed from outside, so that another try might do better."""


def timed_out(limit: float) -> str:
    return f"Stopped at the time limit of {limit:g} s"


@dataclass(frozen=True)
class Caller:
    folder: str
    time_limit: float
    command: tuple[str, ...] | None
    function: Mapping[str, Any]
    """How the host finds it, where there is no command."""

    def simulate(self, params: dict[str, float], seed: int) -> Outcome:
        session = stopping.current()
        request = json.dumps({"params": params, "seed": seed}).encode() + b"\n"
        if self.command:
            outcome = self._run(session, self.command, request)
        else:
            outcome = self._call(session, request)
        stopping.check()
        return outcome

    def _run(self, session: str, command: tuple[str, ...], request: bytes) -> Outcome:
        # Files, since a pipe that a grandchild holds open would outlast the time limit.
        with TemporaryFile() as given, TemporaryFile() as answer, TemporaryFile() as errors:
            given.write(request)
            given.seek(0)
            started = time.perf_counter()
            process = processes.start(
                session, command, self.folder, stdin=given, stdout=answer, stderr=errors
            )
            with processes.time_limit(process, self.time_limit) as expired:
                status = process.wait()
            seconds = time.perf_counter() - started
            processes.finish(session, process)
            if expired.is_set():
                return Outcome({}, timed_out(self.time_limit), seconds)
            if status:
                said = " ".join(_tail(errors, 400).split()[-60:])
                return Outcome(
                    {}, f"Exit status {status}: {said}".rstrip(": "), seconds, status > 0
                )
            return _answered(_last_object(_tail(answer, _LONGEST_ANSWER_BYTES)), seconds)

    def _call(self, session: str, request: bytes) -> Outcome:
        try:
            process = _idle_hosts[session].pop()
        except IndexError:
            process = self._start_host(session)
        started = time.perf_counter()
        answer, expired = _ask(process, request, self.time_limit)
        seconds = time.perf_counter() - started
        if answer is None or expired:
            processes.finish(session, process)
            crashed = f"The model's process died with status {process.returncode}"
            return Outcome({}, timed_out(self.time_limit) if expired else crashed, seconds, expired)
        _idle_hosts[session].append(process)
        if "error" in answer:
            return Outcome({}, answer["error"], seconds)
        return _answered(answer["outputs"], seconds)

    def _start_host(self, session: str) -> Process:
        # -P keeps our own folder's modules from shadowing the user's.
        command = [sys.executable, "-P", "-B", str(Path(host.__file__))]
        process = processes.start(
            session, command, self.folder, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
        limit = max(self.time_limit, _LEAST_SECONDS_TO_LOAD)
        answer, expired = _ask(process, json.dumps(self.function).encode() + b"\n", limit)
        if answer != {}:
            processes.finish(session, process)
            stopping.check()
            why = timed_out(limit) if expired else (answer or {}).get("error", "its process died")
            raise RunFailedError(f"The model cannot be loaded. {why}")
        return process


def end_session(session: str) -> None:
    """Stop a run's chunks in this process, and every process that they started."""
    stopping.end(session)
    processes.end_session(session)
    for process in _idle_hosts.pop(session, []):
        processes.finish(session, process)


def _ask(process: Process, line: bytes, limit: float) -> tuple[dict[str, Any] | None, bool]:
    assert process.stdin
    assert process.stdout
    answer = None
    with processes.time_limit(process, limit) as expired, suppress(OSError, ValueError):
        process.stdin.write(line)
        process.stdin.flush()
        answer = json.loads(process.stdout.readline())
    return answer, expired.is_set()


def _tail(file: IO[bytes], most_bytes: int) -> str:
    file.seek(max(file.seek(0, 2) - most_bytes, 0))
    return file.read().decode(errors="replace")


def _last_object(text: str) -> Any:
    """Models print other things first, and may spread their answer over many lines."""
    for opening in reversed(list(re.finditer(r"^\{", text.strip(), re.MULTILINE))[-20:]):
        with suppress(ValueError):
            return json.JSONDecoder().raw_decode(text.strip(), opening.start())[0]
    return None


def _answered(outputs: Any, seconds: float) -> Outcome:
    if not isinstance(outputs, dict):
        return Outcome({}, "Printed no JSON object of outputs", seconds)
    return Outcome({name: _number(value) for name, value in outputs.items()}, "", seconds)


def _number(value: Any) -> float:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]  # R has no scalars
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
