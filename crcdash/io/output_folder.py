"""Writing results to a folder without harm to anything else in it.

A hidden manifest in the folder holds the hash of each file that was written. Only a file that
still has that hash is replaced or deleted.
"""

import filecmp
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from crcdash.errors import InputError

Manifest = dict[str, list[str]]
"""The hashes that each file may have: one, or the old and the new while it is being replaced."""


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    owner: str
    """Names the manifest, so that one command does not replace the files of another."""
    names: Collection[str]
    """Every file that the command might write."""
    inputs: Collection[Path] = ()
    """Files that the command reads. They are never replaced."""
    archived: Mapping[str, str] = field(default_factory=dict)
    """Files that users may edit, each with a pattern for the name that an earlier one is given."""

    def check(self) -> None:
        """Raise an `InputError` if writing could fail, or would harm a file."""
        nearest = next(each for each in (self.path, *self.path.absolute().parents) if each.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError({str(self.path): "cannot be written to; choose another place"})
        if conflicts := self._conflicts(self._read_manifest()):
            raise InputError(conflicts)

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        """Replace the last results with these names and contents.

        If a file has come in the way since `check`, they go to a new subfolder instead, and an
        `InputError` names it.
        """
        staging = self.path / f".crcdash-{secrets.token_hex(4)}"
        staging.mkdir(parents=True)
        try:
            new: Manifest = {}
            for name, content in files:
                (staging / name).write_bytes(content)
                new[name] = [hashlib.sha256(content).hexdigest()]
            old = self._read_manifest()
            if conflicts := self._conflicts(old):
                (staging / self._manifest_name).write_text(json.dumps(new))
                spare = staging.rename(self._unused("new-results-{}"))
                raise InputError(conflicts | {str(spare): "holds the new results instead"})
            self._commit(staging, old, new)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _commit(self, staging: Path, old: Manifest, new: Manifest) -> None:
        # Wherever this is interrupted, the manifest vouches for each file that is then in place.
        self._write_manifest(staging, {n: old.get(n, []) + new.get(n, []) for n in old | new})
        for name in self.names:
            path = self.path / name
            is_archived = name in self.archived and path.exists()
            if is_archived and not (name in new and filecmp.cmp(path, staging / name, False)):
                path.rename(self._unused(self.archived[name]))
            if name in new:
                (staging / name).replace(path)
            elif name in old:
                path.unlink(missing_ok=True)
        self._write_manifest(staging, new)

    def _conflicts(self, manifest: Manifest) -> dict[str, str]:
        reasons = {name: self._reason_to_keep(name, manifest) for name in self.names}
        return {
            str(self.path / name): f"{reason}; move it, or choose another place for the results"
            for name, reason in reasons.items()
            if reason
        }

    def _reason_to_keep(self, name: str, manifest: Manifest) -> str | None:
        path = self.path / name
        if path.is_symlink():
            return "is a link that would be replaced"
        if not path.exists():
            return None
        if not path.is_file():
            return "is not a file, so it cannot be replaced"
        if any(each.exists() and path.samefile(each) for each in self.inputs):
            return "would be replaced, and is one of the inputs"
        if path.stat().st_size == 0:  # as mktemp leaves one
            return None
        if name not in manifest:
            return "would be replaced, and this command has no record of writing it"
        if name not in self.archived and _hash_of(path) not in manifest[name]:
            return "would be replaced, and has changed since crcdash wrote it"
        return None

    def _unused(self, pattern: str) -> Path:
        paths = (self.path / pattern.format(number) for number in count(1))
        return next(path for path in paths if not path.exists() and not path.is_symlink())

    @property
    def _manifest_name(self) -> str:
        return f".{self.owner}.crcdash.json"

    def _read_manifest(self) -> Manifest:
        """One that is absent or damaged vouches for nothing."""
        try:
            found = json.loads((self.path / self._manifest_name).read_bytes())
            return {name: list(hashes) for name, hashes in found.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _write_manifest(self, staging: Path, manifest: Manifest) -> None:
        (staging / self._manifest_name).write_text(json.dumps(manifest))
        (staging / self._manifest_name).replace(self.path / self._manifest_name)


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
