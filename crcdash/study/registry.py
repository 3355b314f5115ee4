"""The models that a study may name. Each is imported when a study first names it."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from crcdash.errors import InputError
from crcdash.wording import listed

DEFAULT_MODEL = "colorectal"
EXTERNAL_MODEL = "external"
"""Any function, command or tables that a study's `[model]` points to."""

_GROUP = "crcdash.models"
_BUILT_IN = {
    DEFAULT_MODEL: "crcdash.models.colorectal.model:ColorectalModel",
    EXTERNAL_MODEL: "crcdash.models.external.model:ExternalModel",
}


def model_names() -> list[str]:
    """The built-in models, and then those that packages register as `crcdash.models`."""
    return list(dict.fromkeys([*_BUILT_IN, *sorted(entry_points(group=_GROUP).names)]))


@cache
def load_model(name: str) -> Any:
    """The `Model` of this name. Its type belongs to a higher layer."""
    if name in _BUILT_IN:
        return EntryPoint(name, _BUILT_IN[name], _GROUP).load()()
    if name not in model_names():
        installed = listed([each for each in model_names() if each != EXTERNAL_MODEL])
        problem = f'is not installed ({installed} is), nor a file and a name, as "sir.py:simulate"'
        raise InputError({f"model {name}": problem})
    return entry_points(group=_GROUP)[name].load()()


def name_of(model: object) -> str:
    """The registry's name for whatever a study gives as its `model`."""
    if model is None:
        return DEFAULT_MODEL
    return model if isinstance(model, str) and ":" not in model else EXTERNAL_MODEL
