import re
import sqlite3
from functools import partial

import pytest

import crcdash
from crcdash import InputError, Study
from crcdash.service.store import RunStore


def without(feature, monkeypatch):
    """From now on SQLite fails on any statement that matches, as an old one would."""

    class Connection(sqlite3.Connection):
        def execute(self, statement, *values):
            if re.search(feature, statement):
                raise sqlite3.OperationalError("syntax error")
            return super().execute(statement, *values)

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Connection))


def test_runs_and_accounts_need_no_recent_syntax(monkeypatch):
    without(r"RETURNING|ON CONFLICT|OVER \(", monkeypatch)
    store = RunStore()
    run_id = store.add(Study(), "me")
    assert not store.end(run_id, "another", "failed")
    assert store.end(run_id, "me", "done")
    assert store.entry(run_id).status == "done"

    store.accounts.add("ann", "member")
    store.accounts.set_role("ann", "guest")
    assert store.accounts.all()[0].role == "guest"
    with pytest.raises(InputError, match="has an account already"):
        store.accounts.add("ann", "member")
    with pytest.raises(InputError, match="has no account"):
        store.accounts.remove("bob")


def test_a_sqlite_without_json_is_refused_before_any_simulation(monkeypatch):
    without("json_each", monkeypatch)
    with pytest.raises(InputError, match=r"SQLite 3\..*has no JSON functions"):
        crcdash.calibrate(
            lambda params, seed: pytest.fail("simulated"),
            bounds={"x": (0, 1)},
            targets=[{"name": "y", "value": 1}],
        )
