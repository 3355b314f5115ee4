"""Content hashes, for cache keys."""

import hashlib
import inspect
import json
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np


def fingerprint(*parts: object) -> str:
    """A hash of JSON-like values and whole arrays."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_of_array).encode()).hexdigest()


def _of_array(array: np.ndarray) -> list[object]:
    return [array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()]


@cache
def code_version(*modules: ModuleType | None) -> str:
    """A hash of the source of modules or whole packages, and of the maths that compiled code
    inlines. It takes the modules themselves, so that a rename cannot leave it hashing nothing."""
    files = [Path(__file__).with_name("vectormath.py")]
    for module in modules:
        if module is None:
            raise ValueError("code that is in no module has no version")
        source = Path(inspect.getfile(module))
        files += sorted(source.parent.rglob("*.py")) if source.stem == "__init__" else [source]
    return fingerprint([file.read_text(encoding="utf-8") for file in files])[:16]


@cache
def product_version() -> str:
    """A hash of all the code that a chunk could run."""
    root = Path(__file__).parent
    files = sorted(
        f.relative_to(root).as_posix()
        for f in root.rglob("*.py")
        if f.relative_to(root).parts[0] not in ("web", "cli", "reporting")
    )
    return (
        "crcdash-" + fingerprint([(root / file).read_text(encoding="utf-8") for file in files])[:16]
    )
