"""One simulation of a user's function or command."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from subprocess import PIPE
from tempfile import TemporaryFile
from typing import IO, Any

from crcdash.compute import stopping
from crcdash.models.external.processes import host, slots
from crcdash.models.external.processes.answers import as_numbers, printed_outputs
from crcdash.models.external.processes.slots import MAX_ANSWER_BYTES, Slot
from crcdash.models.external.processes.supervisor import Process, python_command

_MIN_SECONDS_TO_LOAD = 120.0
"""A judgement: imports may take far longer than a simulation, yet a hang must end."""
_MAX_PRINTED_BYTES = 20_000
"""A judgement: enough for a traceback, and small enough to keep for each simulation."""
_MAX_SHARE_SCANNING = 0.02
"""Of the time. A judgement: more would notice files sooner, and slow a fast model."""


@dataclass
class Trace:
    """What a simulation did besides giving outputs. A file is reported when first it is used."""

    printed: str = ""
    read: set[str] = field(default_factory=set)
    """A folder stands for any of its files."""
    written: set[str] = field(default_factory=set)
    shared: set[str] = field(default_factory=set)
    """Files outside the working folder that were written and then read back."""
    read_outdated_copy: bool = False
    cannot_start: bool = False


@dataclass(frozen=True)
class Outcome:
    outputs: dict[str, float] = field(default_factory=dict)
    failure: str = ""
    seconds: float = 0.0
    is_final: bool = True
    """False if the process was killed from outside, so that another try might do better."""
    time_limit: float | None = None
    """The limit at which it was stopped, if it was."""
    trace: Trace | None = None


class _CannotStartError(Exception):
    """The command could not be started, or the function could not be loaded."""


def _timed_out(limit: float, seconds: float) -> Outcome:
    return Outcome({}, f"Stopped at the time limit of {limit:g} s", seconds, time_limit=limit)


@dataclass(frozen=True)
class Caller:
    folder: str
    time_limit: float
    command: tuple[str, ...] | None
    function: Mapping[str, Any]
    """How the host finds it, where there is no command."""

    def simulate(self, params: dict[str, float], seed: int, in_place: bool = False) -> Outcome:
        """In a mirror of the model's folder, or `in_place` in the folder itself."""
        request, trace = {"params": params, "seed": seed}, Trace()
        with slots.borrowed(self.folder, in_place) as slot:
            try:
                if self.command:
                    outcome = self._run(slot, self.command, request, trace)
                else:
                    outcome = self._call(slot, request, trace)
            except _CannotStartError as error:
                outcome, trace.cannot_start = Outcome({}, str(error), is_final=False), True
            stopping.check()
            trace.printed += slot.stderr.take(_MAX_PRINTED_BYTES).decode(errors="replace")
            _scan(slot, trace)
            if slot.workspace:
                trace.read_outdated_copy = any(map(slot.workspace.is_outdated, trace.read))
        return replace(outcome, trace=trace)

    def _run(self, slot: Slot, command: tuple[str, ...], request: dict, trace: Trace) -> Outcome:
        with TemporaryFile() as given:
            given.write(_line(request))
            given.seek(0)
            started = time.perf_counter()
            process = self._start(slot, command, given, slot.stdout.file)
            with slot.supervisor.time_limit(process, self.time_limit, slot.trim) as deadline:
                status = process.wait()
        seconds = time.perf_counter() - started
        slot.supervisor.finish(process)
        answer = slot.stdout.take(MAX_ANSWER_BYTES).decode(errors="replace")
        errors = slot.stderr.take(_MAX_PRINTED_BYTES).decode(errors="replace")
        trace.printed = "\n".join(filter(None, (answer[-_MAX_PRINTED_BYTES:].rstrip(), errors)))
        if deadline.has_expired:
            return _timed_out(self.time_limit, seconds)
        if status:
            said = " ".join(errors[-400:].split()[-60:])
            return Outcome({}, f"Exit status {status}: {said}".rstrip(": "), seconds, status > 0)
        try:
            return Outcome(as_numbers(printed_outputs(answer)), "", seconds)
        except ValueError as error:
            return Outcome({}, str(error), seconds)

    def _call(self, slot: Slot, request: dict, trace: Trace) -> Outcome:
        process = slot.host or self._start_host(slot, trace)
        started = time.perf_counter()
        answer, expired = _ask(slot, process, request, self.time_limit, trace)
        seconds = time.perf_counter() - started
        if answer is None or expired:
            slot.end_host()
            if expired:
                return _timed_out(self.time_limit, seconds)
            crashed = f"The model's process died with status {process.returncode}"
            return Outcome({}, crashed, seconds, is_final=False)
        return Outcome(as_numbers(answer.get("outputs", {})), answer.get("error", ""), seconds)

    def _start_host(self, slot: Slot, trace: Trace) -> Process:
        source = {**self.function, "paths": list(map(slot.path_for, self.function["paths"]))}
        if "file" in source:
            source["file"] = slot.path_for(source["file"])
        slot.host = process = self._start(slot, python_command(host.__file__), PIPE, PIPE)
        limit = max(self.time_limit, _MIN_SECONDS_TO_LOAD)
        answer, expired = _ask(slot, process, source, limit, trace)
        if answer != {}:
            slot.end_host()
            why = (answer or {}).get("error", "Its process died")
            why = _timed_out(limit, limit).failure if expired else why
            raise _CannotStartError(f"The model cannot be loaded. {why}")
        return process

    def _start(
        self, slot: Slot, command: Sequence[str], stdin: IO[bytes] | int, stdout: IO[bytes] | int
    ) -> Process:
        try:
            return slot.supervisor.start(
                command, slot.folder, stdin=stdin, stdout=stdout, stderr=slot.stderr.file
            )
        except OSError as error:
            problem = f"{command[0]} cannot be started in {self.folder}: {error.strerror}."
            raise _CannotStartError(problem) from None


def _line(message: dict) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _ask(
    slot: Slot, process: Process, message: dict, limit: float, trace: Trace
) -> tuple[dict[str, Any] | None, bool]:
    assert process.stdin
    assert process.stdout
    answer = None
    with (
        slot.supervisor.time_limit(process, limit, slot.trim) as deadline,
        suppress(OSError, ValueError),
    ):
        process.stdin.write(_line(message))
        process.stdin.flush()
        answer = json.loads(process.stdout.readline())
    for path, use in answer.pop("files", []) if answer else []:
        original = slot.workspace.original_of(path) if slot.workspace else path
        is_input = use == "read" and not (slot.workspace and slot.workspace.is_new(path))
        (trace.read if is_input else trace.written).add(original)
        if use == "read back" and original == path:
            trace.shared.add(path)
    return answer, deadline.has_expired


def _scan(slot: Slot, trace: Trace) -> None:
    """Look for files used by any program at all, as often as costs a fast model little."""
    if slot.workspace and (started := time.perf_counter()) >= slot.next_scan:
        read, written = slot.workspace.newly_used()
        trace.read |= read
        trace.written |= written
        slot.next_scan = started + (time.perf_counter() - started) / _MAX_SHARE_SCANNING
