"""How a command ends when it cannot go on: a message, and no traceback."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from crcdash.errors import InputError, RunCancelledError, RunFailedError


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except (
        InputError,
        RunFailedError,
        RunCancelledError,
        OSError,
        sqlite3.OperationalError,
    ) as error:
        for line in str(error).splitlines():
            typer.echo(f"Error: {line}", err=True)
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
