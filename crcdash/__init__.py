"""Calibrate disease simulation models with Gaussian-process surrogates and NSGA-II."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crcdash.api import calibrate, design, load_run, simulate
    from crcdash.errors import InputError, InputWarning
    from crcdash.results import Calibration
    from crcdash.risk.assessment import Assessment, assess
    from crcdash.study.study import Study

__all__ = [
    "Assessment",
    "Calibration",
    "InputError",
    "InputWarning",
    "Study",
    "assess",
    "calibrate",
    "design",
    "load_run",
    "simulate",
]

_MODULES = {
    "assess": "risk.assessment",
    "Assessment": "risk.assessment",
    "Calibration": "results",
    "InputError": "errors",
    "InputWarning": "errors",
    "Study": "study.study",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `crcdash --help` does not wait for pandas and numba.
    if name == "__version__":
        return import_module("importlib.metadata").version("crcdash")
    if name not in __all__:
        raise AttributeError(f"module 'crcdash' has no attribute {name!r}")
    return getattr(import_module(f"crcdash.{_MODULES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
