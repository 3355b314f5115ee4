"""What an address asks about which table. It names columns by position, and holds no cell."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from flask import current_app, request

from crcdash.errors import InputError
from crcdash.io.numerals import parse_number
from crcdash.io.tables import Table
from crcdash.risk.check import Check, ModelCheck
from crcdash.risk.cohort import Choices
from crcdash.risk.columns import labels_in
from crcdash.risk.corrections import Method
from crcdash.risk.example import example_patients
from crcdash.risk.hosmer_lemeshow import SETTINGS
from crcdash.risk.suggesting import suggested_roles
from crcdash.web.address import Address, address_of
from crcdash.web.assess.upload_store import UploadEntry, UploadStore
from crcdash.web.login import visitor

COOKIE = "crcdash-browser"
ROLES = {
    "outcome": "Outcome",
    "risks": "Risk",
    "features": "Feature",
    "group": "Group",
    "identifiers": "Identifier",
}
SINGLE_ROLES = ("outcome", "group")
EXAMPLE = address_of(
    page="assess",
    table="example",
    outcome=1,
    risks="2,3",
    features="4,5,6,7",
    group=8,
    identifiers=0,
)


def upload_store() -> UploadStore:
    return current_app.extensions["upload_store"]


def owner(browser: str | None = None) -> str:
    """A table belongs to one account in one browser."""
    return f"{visitor().name} {browser or request.cookies.get(COOKIE, '')}"


@cache
def _example() -> UploadEntry:
    return UploadEntry("", 0, table=Table("Simulated operations", example_patients(), ".", "row"))


def first_address(key: str, table: Table) -> Address:
    """Where an upload leads: its columns, with a guess at their roles."""
    address = address_of(page="assess", table=key, view="columns")
    roles, position = suggested_roles(table), table.cells.columns.get_loc
    fields = {role: ",".join(str(position(h)) for h in headers) for role, headers in roles.items()}
    return address.changed(**fields)


@dataclass(frozen=True)
class RiskSession:
    address: Address
    entry: UploadEntry
    table: Table

    @classmethod
    def at(cls, address: Address) -> "RiskSession | None":
        key = address["table"]
        entry = _example() if key == EXAMPLE["table"] else upload_store().get(key, owner())
        return cls(address, entry, entry.table) if entry and entry.table else None

    def columns(self, role: str) -> list[int]:
        count = self.table.cells.shape[1]
        chosen = [at for at in self.address.whole_numbers(role) if 0 <= at < count]
        return chosen[:1] if role in SINGLE_ROLES else chosen

    def headers(self, role: str) -> tuple[str, ...]:
        return tuple(self.table.cells.columns[self.columns(role)])

    @cached_property
    def outcome_labels(self) -> tuple[str, ...]:
        """None are offered unless there are one or two."""
        names = [n for h in self.headers("outcome") for n in labels_in(self.table, h).names]
        return tuple(names) if len(names) <= 2 else ()

    @cached_property
    def check(self) -> Check:
        for role in ("outcome", "risks"):
            if not self.columns(role):
                raise InputError({ROLES[role]: "choose its column"})
        event: Any = None
        if self.address["event"]:
            position = int(self.address.number("event", 0, 0, 1))
            event = dict(enumerate(self.outcome_labels)).get(position)
        choices = Choices(
            self.headers("outcome")[0],
            self.headers("risks"),
            self.headers("features"),
            next(iter(self.headers("group")), None),
            event,
            tuple(header for header in self.headers("percent") if header in self.headers("risks")),
            self.address.choice("setting", SETTINGS),
            self.headers("identifiers"),
        )
        return self.entry.check(choices)

    @property
    def model_number(self) -> int:
        return int(self.address.number("model", 0, 0, len(self.check.models) - 1))

    @property
    def model(self) -> ModelCheck:
        return list(self.check.models.values())[self.model_number]

    @property
    def method(self) -> Method | None:
        return next((m for m in self.model.recalibrations if m == self.address["method"]), None)

    @property
    def threshold(self) -> float | None:
        """The address has it in percent, as typed. None if it is no risk."""
        try:
            share = parse_number(self.address["threshold"].strip().removesuffix("%")) / 100
        except ValueError:
            return None
        return share if 0 < share < 1 else None
