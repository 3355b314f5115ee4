"""The process that holds a user's Python function. It answers a line of JSON for each request.

It is run as a script, and imports nothing of ours, so that it starts quickly.
"""

import base64
import importlib.util
import json
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_LIBRARY = str(Path(os.__file__).resolve().parent) + os.sep
_STARTS_PROGRAM = {"subprocess.Popen", "os.system", "os.fork", "os.posix_spawn", "os.spawn"}


class _FileAudit:
    """Notes the files that the model opens, wherever they are."""

    def __init__(self) -> None:
        self._folder = str(Path.cwd())
        self._seen: set[tuple[str, str]] = set()
        self._uses: dict[str, str] = {}
        self._new: set[str] = set()

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            # Python reads source through `tokenize` only to quote it in a traceback or a warning.
            caller = sys._getframe().f_back
            if caller and caller.f_globals.get("__name__") == "tokenize":
                return
            is_written = arguments[2] & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            self._note(arguments[0], "written" if is_written else "read")
        elif event == "os.rename":
            self._note(arguments[1], "written")
        elif event == "sqlite3.connect":
            self._note(arguments[0], "read")
        elif event in _STARTS_PROGRAM and self._folder not in self._uses:
            self._uses[self._folder] = "read"  # what another program opens cannot be seen
            self._new.add(self._folder)

    def take_new(self) -> list[tuple[str, str]]:
        """Each file whose use has changed: to "read", "written" or "read back"."""
        new, self._new = self._new, set()
        return [(path, self._uses[path]) for path in list(new)]

    def _note(self, name: Any, use: str) -> None:
        with suppress(OSError, TypeError, ValueError):  # such as a descriptor in place of a name
            path = str(Path(os.fsdecode(name)).absolute())
            if (path, use) in self._seen or "-packages" + os.sep in path:
                return
            self._seen.add((path, use))
            if "__pycache__" in path:
                if use == "written":
                    return
                path = importlib.util.source_from_cache(path)
            path = os.path.realpath(path)
            if not (path.startswith((_LIBRARY, "/dev/", "/proc/", "/sys/")) or Path(path).is_dir()):
                is_read_back = use == "read" and self._uses.get(path, "read") != "read"
                self._uses[path] = "read back" if is_read_back else use
                self._new.add(path)


def _load(source: dict[str, Any]) -> Callable[..., Any]:
    sys.path[:0] = source["paths"]
    if "pickled" in source:
        return pickle.loads(base64.b64decode(source["pickled"]))  # from our parent process alone
    file = Path(source["file"])
    spec = importlib.util.spec_from_file_location(file.stem, file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{file.name} is not a Python file")
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(file.stem, module)
    spec.loader.exec_module(module)
    return getattr(module, source["name"])


def _simulate(function: Callable[..., Any], params: dict[str, float], seed: int) -> dict[str, Any]:
    # A model that draws from the global generators then follows its seed too.
    random.seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed)
    outputs = function(params, seed)
    if not hasattr(outputs, "items"):
        raise TypeError(f"the model must return a dict of outputs, not {type(outputs).__name__}")
    return {"outputs": {str(name): value for name, value in outputs.items()}}


def _described(error: BaseException) -> dict[str, str]:
    with suppress(OSError, ValueError):
        traceback.print_exception(error)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    frames = [f for f in frames if not ("site-packages" in f.filename or "<frozen" in f.filename)]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return {"error": f"{type(error).__name__}: {str(error)[:300]}{place}"}


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if hasattr(value, "__float__") else None


def main() -> None:
    # The pipes are ours: whatever the model prints or reads goes elsewhere.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # By the line, so that what it printed before a crash or the time limit is not lost.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)  # type: ignore[union-attr]

    def release_pipes() -> None:
        # A fork that kept them open would hide this process's death.
        for pipe in (requests, answers):
            os.dup2(0, pipe.fileno(), inheritable=False)

    if sys.platform != "win32":
        os.register_at_fork(after_in_child=release_pipes)
    sys.addaudithook(audit := _FileAudit())

    def answer(message: dict[str, Any]) -> None:
        with suppress(AttributeError, OSError, ValueError):  # the model may have replaced it
            sys.stdout.flush()
        if files := audit.take_new():
            message = message | {"files": files}
        print(json.dumps(message, default=_plain, skipkeys=True), file=answers, flush=True)

    try:
        function = _load(json.loads(requests.readline()))
    except BaseException as error:
        answer(_described(error))
        return
    answer({})
    for line in requests:
        try:
            answer(_simulate(function, **json.loads(line)))
        except BaseException as error:
            answer(_described(error))


if __name__ == "__main__":
    main()
