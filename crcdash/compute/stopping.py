"""Stopping a run's chunks part-way. Long loops ask, now and then, whether their run has ended."""

from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from crcdash.errors import RunCancelledError

Value = TypeVar("Value")

_session: ContextVar[str | None] = ContextVar("session", default=None)
_ended: deque[str] = deque(maxlen=200)


def within(session: str, work: Callable[[], Value]) -> Value:
    """Do a chunk's work. A session is one attempt at one run."""
    token = _session.set(session)
    try:
        check()
        return work()
    finally:
        _session.reset(token)


def current() -> str:
    return _session.get() or ""


def check() -> None:
    if _session.get() in _ended:
        raise RunCancelledError("The run has ended.")


def end(session: str) -> None:
    _ended.append(session)
