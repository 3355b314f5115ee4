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
from pathlib import Path
from typing import Any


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
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    own = [
        frame
        for frame in frames
        if "site-packages" not in frame.filename and "<frozen" not in frame.filename
    ]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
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

    def answer(message: dict[str, Any]) -> None:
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
