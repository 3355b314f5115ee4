"""The people who may use a server. Only hashes of their passwords are kept."""

import re
import secrets
from dataclasses import dataclass
from typing import Literal, get_args

from werkzeug.security import generate_password_hash

from crcdash.errors import InputError
from crcdash.service.database import Database

Role = Literal["admin", "member", "guest"]
FIRST_ACCOUNT = "admin"
_MIN_PASSWORD_LENGTH = 10  # a judgement: hard to guess at the pace that logins allow, easy to type


@dataclass(frozen=True)
class Account:
    name: str
    role: Role

    @property
    def may_start_runs(self) -> bool:
        return self.role != "guest"

    def may_change(self, started_by: str) -> bool:
        return self.role == "admin" or (self.role == "member" and started_by == self.name)


ANYBODY = Account("", "admin")
"""Whoever uses a server that needs no login."""


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Account]:
        rows = self._database.execute("SELECT name, role FROM accounts ORDER BY name")
        return [Account(*row) for row in rows]

    def find(self, name: str) -> tuple[Account, str] | None:
        """With its password's hash."""
        statement = "SELECT name, role, hash FROM accounts WHERE name = :name"
        rows = self._database.execute(statement, name=name.lower())
        return (Account(*rows[0][:2]), rows[0][2]) if rows else None

    def add(self, name: str, role: str, password: str | None = None) -> str:
        """Gives the password, which is made up if there is none."""
        if not re.fullmatch(r"\w[\w.@-]{0,39}", name):
            raise InputError({"name": "must be up to 40 letters, digits or any of . _ - @"})
        password, hashed = _with_hash(password)
        statement = "INSERT OR IGNORE INTO accounts VALUES (:name, :role, :hash)"
        if not self._database.change(
            statement, name=name.lower(), role=_as_role(role), hash=hashed
        ):
            raise InputError({name: "has an account already"})
        return password

    def add_first(self) -> str | None:
        """An administrator's password, if there was no administrator until now."""
        if any(account.role == "admin" or account.name == FIRST_ACCOUNT for account in self.all()):
            return None
        try:
            return self.add(FIRST_ACCOUNT, "admin")
        except InputError:
            return None  # another server has just made it

    def set_password(self, name: str, password: str | None = None) -> str:
        password, hashed = _with_hash(password)
        self._change(name, "UPDATE accounts SET hash = :hash", hash=hashed)
        return password

    def set_role(self, name: str, role: str) -> None:
        self._change(name, "UPDATE accounts SET role = :role", role=_as_role(role))

    def remove(self, name: str) -> None:
        self._change(name, "DELETE FROM accounts")

    def _change(self, name: str, statement: str, **values: str) -> None:
        statement += " WHERE name = :name"
        if not self._database.change(statement, name=name.lower(), **values):
            raise InputError({name: "has no account; `crcdash users list` shows those there are"})


def _as_role(role: str) -> str:
    if role not in get_args(Role):
        raise InputError({"role": "must be admin, member or guest"})
    return role


def _with_hash(password: str | None) -> tuple[str, str]:
    password = secrets.token_urlsafe(12) if password is None else password
    if len(password) < _MIN_PASSWORD_LENGTH:
        raise InputError({"password": f"must have at least {_MIN_PASSWORD_LENGTH} characters"})
    return password, generate_password_hash(password)
