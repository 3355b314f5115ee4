"""What a user's model is made of, so that an edited one never gets the old one's results."""

import hashlib
import inspect
import io
import re
import sysconfig
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from crcdash.fingerprint import fingerprint

_SCRIPTS = (".py", ".r", ".jl", ".sh", ".m", ".do", ".js")
_LIBRARIES = {Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")}


def with_helpers(files: Iterable[Path]) -> tuple[Path, ...]:
    """The files, and the scripts beside them that they name, as in an import or a `source`."""
    found, unread = dict.fromkeys(files), list(files)
    while unread:
        file = unread.pop()
        if not is_script(file):
            continue
        for word in _mentions(file):
            for helper in _named_by(word, file):
                if helper not in found:
                    found[helper] = None
                    unread.append(helper)
    return tuple(found)


def named_files(words: Iterable[str], scripts: Iterable[Path], folder: Path) -> list[Path]:
    """The files among a command's words, and those that its scripts name outside comments."""
    names = {word.rpartition("=")[2] for word in words}
    for script in filter(is_script, scripts):
        text = re.sub(r"#.*", "", script.read_text(errors="replace"))
        names.update(re.findall(r"[\w~./-]+", text), re.findall(r"[\"']([^\"'\n]+)[\"']", text))
    found = set()
    for name in names:
        with suppress(OSError, RuntimeError, ValueError):  # most words are no path at all
            path = folder / Path(name).expanduser()
            if path.is_file() and not path.as_posix().startswith(("/dev/", "/proc/", "/sys/")):
                found.add(path.resolve())
    return sorted(found)


def is_script(file: Path) -> bool:
    return file.suffix.lower() in _SCRIPTS


def _mentions(file: Path) -> list[str]:
    """The scripts that it names and, in Python, every word of its imports."""
    text = file.read_text(errors="replace")
    imports = re.findall(r"\b(?:import|from)\s+([\w., ]+)", text) if file.suffix == ".py" else []
    scripts = [word for word in re.findall(r"[\w./-]+", text) if word.lower().endswith(_SCRIPTS)]
    return sorted({*scripts, *re.findall(r"[\w.]+", " ".join(imports))})


def _named_by(word: str, file: Path) -> list[Path]:
    with suppress(OSError):
        if word.lower().endswith(_SCRIPTS) and (file.parent / word).is_file():
            return [(file.parent / word).resolve()]
        stem = word.strip(".").split(".")[0]
        if file.suffix == ".py" and stem.isidentifier():
            # A folder with no __init__.py can be imported from too.
            folder = file.parent / stem
            package = [] if (folder / "pyvenv.cfg").exists() else folder.rglob("*.py")
            return sorted(filter(Path.is_file, [file.parent / f"{stem}.py", *package]))
    return []


def files_digest(files: Iterable[Path]) -> str:
    stamps = ((file, file.stat()) for file in files)
    return fingerprint([_digest(f, s.st_mtime_ns, s.st_ctime_ns, s.st_size) for f, s in stamps])


@lru_cache(1024)
def _digest(file: Path, *_stamp: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


class _Describer(cloudpickle.Pickler):
    """Pickles a function only to hash it, leaving out what differs from one notebook to the next,
    and noting the user's modules that it refers to."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.files: set[Path] = set()

    def persistent_id(self, part: Any) -> Any:
        if isinstance(part, CodeType):
            return part.co_code, part.co_consts, part.co_names, part.co_varnames
        if isinstance(part, set | frozenset):
            return sorted(map(repr, part))
        if inspect.isfunction(part) or inspect.isclass(part) or inspect.ismodule(part):
            module = inspect.getmodule(part)
            path = Path(getattr(module, "__file__", None) or "")
            is_imported = module and module.__name__ != "__main__"
            if is_imported and _LIBRARIES.isdisjoint(path.parents) and path.is_file():
                self.files.add(path)
        return None


def describe_function(function: Callable[..., Any]) -> tuple[str, list[Path]]:
    """A hash of a function with the values that it captures, and the files that it comes from."""
    describer = _Describer(buffer := io.BytesIO())
    describer.dump(function)
    return hashlib.sha256(buffer.getbuffer()).hexdigest(), sorted(describer.files)
