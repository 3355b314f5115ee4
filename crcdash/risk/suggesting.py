"""A first guess at what each column is for, which the user then confirms."""

import re
from dataclasses import replace

import numpy as np

from crcdash.arrays import Floats
from crcdash.io.headers import column_name
from crcdash.io.tables import Table
from crcdash.risk.cohort import MAX_FEATURES, MAX_MODELS
from crcdash.risk.columns import holds_numbers, labels_in, numbers_in
from crcdash.risk.features import UnusableError, read_feature
from crcdash.risk.identifiers import identifier_evidence

_TRIAL_ROWS = 2_000
_OUTCOME = re.compile(
    r"outcome|died|death|dead|^event(_|$)|^((true|vital)_)?(label|observed|status|target)$"
    r"|^y(_true)?$"
)
_HISTORY = re.compile(r"prior|prev|past|hist|hx|family|father|mother|parent")
_RISK = re.compile(r"risk|pred|prob|score|model|^p(_|hat|\d|$)")
_MAX_RATIO_OF_MEANS = 3
"""A judgement: wider would suggest counts as risks, and narrower would miss a poor model."""


def suggested_roles(table: Table) -> dict[str, list[str]]:
    """The headers for each role. There is no outcome unless just one column's name shows it."""
    trial = _trial(table)
    identifiers = [header for header in table.cells if identifier_evidence(table, header)]
    headers = [header for header in table.cells if header not in identifiers]
    named = [h for h in headers if _is_named_as_outcome(h) and _label_count(trial, h) in (1, 2)]
    risks = _risks(trial, [h for h in headers if h not in named and holds_numbers(trial, h)])
    features = [h for h in headers if h not in (*risks, *named) and _is_usable(trial, h)]
    return {
        "outcome": named if len(named) == 1 else [],
        "risks": risks[:MAX_MODELS],
        "features": features[:MAX_FEATURES],
        "identifiers": identifiers,
    }


def possible_outcomes(table: Table) -> list[str]:
    """The columns that have two labels."""
    trial = _trial(table)
    return [header for header in trial.cells if _label_count(trial, header) == 2]


def _trial(table: Table) -> Table:
    return replace(table, cells=table.cells.iloc[:: len(table.cells) // _TRIAL_ROWS + 1])


def _label_count(table: Table, header: str) -> int:
    return len(labels_in(table, header).names)


def _is_named_as_outcome(header: str) -> bool:
    name = column_name(header)
    return bool(_OUTCOME.search(name)) and not _HISTORY.search(name)


def _risks(table: Table, headers: list[str]) -> list[str]:
    values = {header: _known_values(table, header) for header in headers}
    named = [h for h in headers if _RISK.search(column_name(h)) and _mostly_within(values[h], 100)]
    shares = [h for h in headers if _label_count(table, h) != 2 and _mostly_within(values[h], 1)]
    first = next((header for header in named if header in shares), None)
    if first is None:
        return named[:1] or shares[:1]
    # Another model's percentages have a like mean, which a count of conditions seldom has.
    mean = 100 * values[first].mean()
    low, high = mean / _MAX_RATIO_OF_MEANS, mean * _MAX_RATIO_OF_MEANS
    return [h for h in named if h in shares or low < values[h].mean() < high]


def _known_values(table: Table, header: str) -> Floats:
    found = numbers_in(table, header)
    values = np.where(found.has_percent_sign, found.values / 100, found.values)
    return values[~np.isnan(values)]


def _mostly_within(values: Floats, top: float) -> bool:
    return bool(len(values) and np.mean((values >= 0) & (values <= top)) > 0.9)


def _is_usable(table: Table, header: str) -> bool:
    try:
        read_feature(table, header)
    except UnusableError:
        return False
    return True
