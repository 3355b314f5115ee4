"""The files that a model's results may depend on, and whether they have been edited."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import Any

from crcdash.models.external.identity import named_files
from crcdash.models.external.processes.calls import Trace
from crcdash.models.external.processes.inputs import is_tool_folder, possible_inputs
from crcdash.models.external.program import Program

State = dict[str, Any]
"""A file's `stamp` and perhaps its `digest`. That of a file that the model writes is empty."""

# Beyond this in all, a file is known by its size and times alone.
_MAX_HASHED_BYTES = 200_000_000


class WatchedFiles:
    """Files in the model's folder go by relative names, so that the folder may be moved."""

    def __init__(self, model: Program) -> None:
        self.states: dict[str, State] = {}
        self.read: set[str] = set()
        """Those that the model was seen to read, which were there before the run."""
        self.shared: Counter[str] = Counter()
        """For each scratch file outside the working folders, how many processes have used it."""
        self.read_outdated_copy = False
        self._unsaved: dict[str, State] = {}
        self._listed: set[Path] = set()
        self._folder = Path(model.caller.folder).resolve()
        self._room, self._started = _MAX_HASHED_BYTES, time.time_ns()
        self._add(file.resolve() for file in model.files)
        if command := model.caller.command:
            self._add(named_files(command, model.files, self._folder))
            self._add_folder(self._folder)

    def note(self, trace: Trace) -> None:
        if not (trace.read or trace.written):
            return
        self.shared.update(trace.shared)
        self.read_outdated_copy |= trace.read_outdated_copy
        for path in map(Path, trace.written):
            # Temporary files that have come and gone elsewhere are of no interest.
            name = self._name(path)
            if name in self.states or path.is_relative_to(self._folder) or _stamp(path):
                self.mark_written(name)
        folders = set(filter(_is_folder, map(Path, trace.read)))
        files = set(map(Path, trace.read)) - folders
        self._add(files)
        self.read.update(name for name in map(self._name, files) if self.states[name].get("stamp"))
        if self._folder in folders:
            self._add_folder(self._folder)
        for folder in folders:
            # If Python opened a file in it, and no other program runs, the rest can be left alone.
            is_explained = self._folder not in self._listed and any(
                (self._folder / name).is_relative_to(folder) for name in self.read
            )
            if not (is_explained or is_tool_folder(folder)):
                self._add_folder(folder)

    def mark_written(self, name: str) -> None:
        self.states[name] = self._unsaved[name] = {}
        self.read.discard(name)

    def take_unsaved(self) -> dict[str, State]:
        unsaved, self._unsaved = self._unsaved, {}
        return unsaved

    def stamp(self, name: str) -> list[int] | None:
        return _stamp(self._folder / name)

    def changed(self, states: Mapping[str, State]) -> dict[str, list[int] | None]:
        """The present stamp of each file that is not as it was."""
        return {
            name: stamp
            for name, state in states.items()
            if state
            and (stamp := self.stamp(name)) != state["stamp"]
            and not (state.get("digest") and state["digest"] == _digest(self._folder / name))
        }

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self._folder) if path.is_relative_to(self._folder) else path)

    def _add_folder(self, folder: Path) -> None:
        if folder not in self._listed:
            self._listed.add(folder)
            self._add(possible_inputs(folder))

    def _add(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if (name := self._name(path)) in self.states:
                continue
            stamp = _stamp(path)
            state: State = {"stamp": stamp}
            if stamp and self._started < stamp[1] <= time.time_ns():
                state = {"stamp": []}  # it matches nothing: the model may have read an older one
            elif stamp and stamp[0] <= self._room:
                self._room -= stamp[0]
                state["digest"] = _digest(path)
            self.states[name] = self._unsaved[name] = state


def _is_folder(path: Path) -> bool:
    with suppress(OSError):
        return path.is_dir()
    return False


def _stamp(path: Path) -> list[int] | None:
    with suppress(OSError):
        if S_ISREG((status := path.stat()).st_mode):
            return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest()
    return None
