"""A study's `[model]`: where a user's own model is. Nothing here opens or runs it."""

from collections.abc import Callable
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_serializer, model_validator

from crcdash.errors import InputError
from crcdash.study.fields import Checked, Number

PASSED_DIRECTLY = "<passed from Python>"
MAX_TABLES = 100
"""A judgement: room for many batches, while bounding the files that are opened."""


def _as_list(value: Any) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    return [fspath(item) if isinstance(item, PathLike) else item for item in items]


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class ModelSource(Checked):
    function: str | Callable[..., Any] | None = None
    command: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    tables: Annotated[Texts, Field(max_length=MAX_TABLES)] | None = None
    parameters: Texts | None = None
    """Which of the tables' columns are parameters."""
    depends: Texts = ()
    time_limit: Annotated[Number, Field(gt=0, le=7 * 86_400)] = 600.0
    """Seconds for one simulation."""
    folder: Annotated[str, BeforeValidator(lambda path: str(Path(path).absolute()))] = Field(
        default_factory=lambda: str(Path.cwd())
    )

    @model_validator(mode="before")
    @classmethod
    def _from_function(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("command"), str):
            raise InputError({"command": 'must be a list of words, such as ["Rscript", "model.R"]'})
        return {"function": given} if callable(given) or isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if [self.function, self.command, self.tables].count(None) != 2:
            raise ValueError("needs exactly one of function, command and tables")
        if isinstance(self.function, str) and not self.function.rpartition(":")[0]:
            raise InputError({"function": 'must be a file and a name, such as "sir.py:simulate"'})
        return self

    @field_serializer("function")
    def _named(self, function: Any) -> str | None:
        if callable(function):
            return f"{PASSED_DIRECTLY}:{getattr(function, '__name__', 'function')}"
        return function

    @property
    def kind(self) -> Literal["function", "command", "tables"]:
        return "command" if self.command else "function" if self.tables is None else "tables"

    @property
    def in_words(self) -> str:
        if self.tables is not None:
            return "runs made elsewhere"
        name = " ".join(self.command or [self._named(self.function) or ""])
        return f"the {self.kind} {name.removeprefix(f'{PASSED_DIRECTLY}:')}"

    def path(self, name: str) -> Path:
        return Path(self.folder, name)
