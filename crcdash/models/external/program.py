"""A user's function or command, as a model."""

import base64
import pickle
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from crcdash.arrays import Floats
from crcdash.errors import InputError, RunFailedError
from crcdash.fingerprint import fingerprint
from crcdash.models.external.identity import (
    describe_function,
    files_digest,
    is_script,
    with_helpers,
)
from crcdash.models.external.processes.calls import Caller, Outcome
from crcdash.models.external.source import PASSED_DIRECTLY, ModelSource
from crcdash.models.simulator import ModelInstance


@dataclass(frozen=True)
class Program(ModelInstance):
    caller: Caller
    files: tuple[Path, ...]
    files_digest: str
    identity: str
    """Covers the files that the study names. The model's others are watched as it runs."""

    def simulate(
        self, sets: Floats, seeds: list[int], in_place: bool = False, must_start: bool = True
    ) -> list[Outcome]:
        """Unless it `must_start`, a model that cannot be loaded or started only fails."""
        names, outcomes = [parameter.name for parameter in self.parameters], []
        self._check_unchanged()
        for values, seed in zip(sets.tolist(), seeds, strict=True):
            outcome = self.caller.simulate(dict(zip(names, values, strict=True)), seed, in_place)
            if must_start and outcome.trace and outcome.trace.cannot_start:
                raise RunFailedError(outcome.failure)
            outcomes.append(outcome)
        self._check_unchanged()
        return outcomes

    def _check_unchanged(self) -> None:
        try:
            is_same = files_digest(self.files) == self.files_digest
        except OSError as error:
            problem = f"A worker cannot read {error.filename}: {error.strerror}."
            raise RunFailedError(problem) from None
        if not is_same:
            raise RunFailedError(
                "The model's files are another version than the run began with: they were edited, "
                "or a worker's copy differs. Put that right, and run it again."
            )


def program_from(source: ModelSource, model: ModelInstance) -> Program:
    """Finds and hashes the model's files. It runs nothing."""
    files = [_existing(source, name, "depends") for name in source.depends]
    function: dict[str, Any] = {}
    if source.command:
        program, what = source.command[0], list(source.command)
        if not (shutil.which(program) or shutil.which(source.path(program))):
            raise InputError({"model.command": f"{program} is not installed, or not on the PATH"})
        # Any other file among the words may be one that the model writes.
        paths = [source.path(word) for word in source.command]
        files += [p for p in paths if _is_file(p) and (p == paths[0] or is_script(p))]
    elif callable(source.function):
        try:
            pickled = base64.b64encode(cloudpickle.dumps(source.function)).decode()
            digest, modules = describe_function(source.function)
        except (TypeError, pickle.PicklingError) as error:
            problem = f"cannot be sent to another process ({error}); make that inside the function"
            raise InputError({"model": problem}) from None
        function = {"pickled": pickled, "paths": [str(Path(p).absolute()) for p in sys.path]}
        what = [digest]
        files += modules
    else:
        name, _, attribute = str(source.function).rpartition(":")
        if name == PASSED_DIRECTLY:
            problem = f"{attribute} was passed from Python; pass it again, or name its file"
            raise InputError({"model.function": problem})
        files.insert(0, file := _existing(source, name, "function"))
        function = {"file": str(file), "name": attribute, "paths": [str(file.parent)]}
        what = [attribute]
    every_file = with_helpers(files)
    identity = fingerprint(what, files_digest(files))
    caller = Caller(source.folder, source.time_limit, source.command, function)
    digest = files_digest(every_file)
    return Program(model.parameters, model.targets, caller, every_file, digest, identity)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a long argument is no file's name
        return False


def _existing(source: ModelSource, name: str, field: str) -> Path:
    if not _is_file(source.path(name)):
        raise InputError({f"model.{field}": f"there is no file {source.path(name)}"})
    return source.path(name)
