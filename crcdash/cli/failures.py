"""How a command ends when it cannot go on: a message, and no traceback."""

import sqlite3
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import typer

from crcdash.errors import InputError, InputWarning, RunCancelledError, RunFailedError

_EXPECTED = (InputError, RunFailedError, RunCancelledError, OSError, sqlite3.OperationalError)


def _show_warning(
    usual: Callable[..., None], message: Warning | str, *where: Any, **more: Any
) -> None:
    if isinstance(message, InputWarning):
        typer.echo(f"Note: {message}", err=True)
    else:
        usual(message, *where, **more)


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = partial(_show_warning, warnings.showwarning)
            yield
    except _EXPECTED as error:
        for line in str(error).splitlines():
            typer.echo(f"Error: {line}", err=True)
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
