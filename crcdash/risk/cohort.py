"""The people to be checked, from a table and the user's choice of its columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from crcdash.arrays import Flags, Floats
from crcdash.errors import InputError
from crcdash.io.headers import column_name
from crcdash.io.id_columns import identifies_person
from crcdash.io.tables import Table
from crcdash.risk.columns import header_in
from crcdash.risk.features import Feature, UnusableError, read_categories, read_feature
from crcdash.risk.hosmer_lemeshow import SETTINGS, Setting
from crcdash.risk.identifiers import evidence_in_values, identifier_evidence
from crcdash.risk.outcomes import read_outcome
from crcdash.risk.risks import percent_columns, read_risks, risk_numbers
from crcdash.wording import counted

MAX_PEOPLE, MAX_MODELS, MAX_FEATURES = 5_000_000, 8, 100
"""Judgements: the first and last bound memory and time, and more models crowd the figures."""
ALL_FEATURES = "all"
OUTSIDE = "is outside 0 to 1"
_LINES_NAMED = 8


@dataclass(frozen=True)
class Choices:
    outcome: str
    risks: tuple[str, ...]
    features: tuple[str, ...] = ()
    group: str | None = None
    event: object = None
    percent: bool | tuple[str, ...] = False
    """The risk columns that are percentages, or True to have them found."""
    setting: Setting = "external"
    identifiers: tuple[str, ...] = ()


@dataclass(frozen=True)
class LeftOut:
    reason: str
    rows: int
    first_lines: tuple[object, ...]


@dataclass(frozen=True)
class Cohort:
    """Everybody with an outcome and all their risks, in the table's order."""

    table: Table = field(repr=False)
    choices: Choices
    """With the headers as the table spells them."""
    event: str
    faults: np.ndarray = field(repr=False)
    """For each row of the table: its position in `left_out`, or -1 if it is kept."""
    outcomes: Flags = field(repr=False)
    risks: dict[str, Floats] = field(repr=False)
    features: tuple[Feature, ...] = field(repr=False)
    group: Feature | None = field(repr=False)
    left_out: tuple[LeftOut, ...]
    unused_features: dict[str, str]
    percent: tuple[str, ...]
    """The risk columns whose bare numbers were read as percentages."""

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def kept(self) -> Flags:
        return self.faults < 0

    @cached_property
    def identifiers(self) -> dict[str, str]:
        """The columns that look like identifiers or were marked as such, and why."""
        used = (self.choices.outcome, *self.risks, *(each.name for each in self.features))
        found = {}
        for header in self.table.cells:
            may_be_one = header not in used or identifies_person(header)
            if may_be_one and (evidence := identifier_evidence(self.table, header)):
                found[header] = evidence.reason
            elif header in self.choices.identifiers:
                found[header] = "is marked as an identifier"
        return found


def read_cohort(table: Table, choices: Choices) -> Cohort:
    choices, unused = _checked(table, choices)
    outcomes, event = read_outcome(table, choices.outcome, choices.event)
    numbers = {name: risk_numbers(table, name) for name in choices.risks}
    percent = percent_columns(numbers, choices.percent)
    risks = {n: read_risks(table, n, found, n in percent, outcomes) for n, found in numbers.items()}
    faults, left_out = np.full(len(outcomes), -1, dtype=np.int8), list[LeftOut]()
    for reason, is_faulty in _faults(choices.outcome, outcomes, risks):
        if len(lines := table.cells.index[is_faulty & (faults < 0)]):
            faults[is_faulty & (faults < 0)] = len(left_out)
            left_out.append(LeftOut(reason, len(lines), tuple(lines[:_LINES_NAMED].tolist())))
    kept = faults < 0
    if not kept.any():
        reasons = "; ".join(f"{each.reason} in {counted(each.rows, 'row')}" for each in left_out)
        raise InputError({table.source: f"has no row that can be checked: {reasons}"})
    usable = table if kept.all() else replace(table, cells=table.cells[kept])
    features = []
    for name in choices.features:
        try:
            features.append(read_feature(usable, name))
        except UnusableError as error:
            unused[name] = str(error)
    return Cohort(
        table,
        choices,
        event,
        faults,
        outcomes[kept] == 1,
        {name: values[kept] for name, values in risks.items()},
        tuple(features),
        None if choices.group is None else _group(usable, choices.group),
        tuple(left_out),
        unused,
        percent,
    )


def _faults(
    outcome: str, outcomes: np.ndarray, risks: dict[str, Floats]
) -> Iterator[tuple[str, Flags]]:
    yield f"{outcome} is missing", outcomes < 0
    for name, values in risks.items():
        yield f"{name} is missing", np.isnan(values)
        yield f"{name} {OUTSIDE}", (values < 0) | (values > 1)


def _group(table: Table, header: str) -> Feature:
    try:
        return read_categories(table, header)
    except UnusableError as error:
        problem = f"{error}; divide it into bands, or give it as a feature"
        raise InputError({f"{table.source}, column {header}": problem}) from None


def _checked(table: Table, choices: Choices) -> tuple[Choices, dict[str, str]]:
    """With the table's own headers; and why each identifier among the features was taken out."""

    def headers(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(header_in(table, name) for name in names))

    outcome = header_in(table, choices.outcome)
    risks, identifiers = headers(choices.risks), headers(choices.identifiers)
    group = None if choices.group is None else header_in(table, choices.group)
    percent = choices.percent if isinstance(choices.percent, bool) else headers(choices.percent)
    if len(table.cells) > MAX_PEOPLE:
        raise InputError({table.source: f"has more than the limit of {MAX_PEOPLE:,} rows"})
    if choices.features == (ALL_FEATURES,) and ALL_FEATURES not in map(column_name, table.cells):
        features = tuple(h for h in table.cells if h not in (outcome, *risks, *identifiers))
        unused = {h: found.reason for h in features if (found := identifier_evidence(table, h))}
    else:
        features = headers(choices.features)
        evidence = {header: evidence_in_values(table, header) for header in features}
        unused = {h: found.reason for h, found in evidence.items() if found and found.is_conclusive}
    if not 0 < len(risks) <= MAX_MODELS:
        raise InputError({"risk": f"choose from 1 to {MAX_MODELS} columns of predicted risk"})
    if len(features) - len(unused) > MAX_FEATURES:
        raise InputError({"features": f"choose at most {MAX_FEATURES}"})
    if outcome in (*risks, *features, group):
        raise InputError({outcome: "is the outcome, so it cannot also be a risk, feature or group"})
    if clashes := [header for header in identifiers if header in (outcome, *risks, *features)]:
        problem = "is an identifier, so it cannot also be the outcome, a risk or a feature"
        raise InputError(dict.fromkeys(clashes, problem))
    if not isinstance(percent, bool) and (others := [h for h in percent if h not in risks]):
        raise InputError(dict.fromkeys(others, "is named as percentages, but not as a risk"))
    if choices.setting not in SETTINGS:
        raise InputError({"setting": "must be external or development"})
    features = tuple(header for header in features if header not in unused)
    spelt = replace(choices, outcome=outcome, risks=risks, features=features, group=group)
    return replace(spelt, percent=percent, identifiers=identifiers), unused
