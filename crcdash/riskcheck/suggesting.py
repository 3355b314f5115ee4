"""A first guess at what each column is for, which the user then confirms."""

import re
from dataclasses import replace

import numpy as np

from crcdash.headers import column_name
from crcdash.riskcheck.cohort import MOST_FEATURES, MOST_MODELS, Choices
from crcdash.riskcheck.columns import holds_numbers, is_identifier, labels_in, numbers_in
from crcdash.riskcheck.features import UnusableError, read_feature
from crcdash.tables import Table

_TRIAL_ROWS = 2_000
_OUTCOME = re.compile(r"outcome|event|died|death|dead|label|observed|status|target|^y(_true)?$")
_RISK = re.compile(r"risk|pred|prob|score|model|^p(_|hat|\d|$)")


def suggested_choices(table: Table) -> Choices | None:
    """None unless some column could be the outcome, and another a risk."""
    trial = replace(table, cells=table.cells.iloc[:: len(table.cells) // _TRIAL_ROWS + 1])
    headers = [header for header in trial.cells if not is_identifier(header)]
    labels = {header: len(labels_in(trial, header).names) for header in headers}
    named = [h for h in headers if _OUTCOME.search(column_name(h)) and labels[h] in (1, 2)]
    outcome = next(iter(named or [h for h in headers if labels[h] == 2]), None)
    others = [h for h in headers if h != outcome and holds_numbers(trial, h)]
    risks = [h for h in others if _RISK.search(column_name(h)) and _mostly_within(trial, h, 100)]
    shares = [h for h in others if labels[h] != 2 and _mostly_within(trial, h, 1)]
    risks = [h for h in risks if h in shares] or risks[:1] or shares[:1]
    if outcome is None or not risks:
        return None
    features = [h for h in headers if h not in (outcome, *risks, *named) and _is_usable(trial, h)]
    return Choices(outcome, tuple(risks[:MOST_MODELS]), tuple(features[:MOST_FEATURES]))


def _mostly_within(table: Table, header: str, top: float) -> bool:
    found = numbers_in(table, header)
    values = np.where(found.has_percent_sign, found.values / 100, found.values)
    known = values[~np.isnan(values)]
    return bool(len(known) and np.mean((known >= 0) & (known <= top)) > 0.9)


def _is_usable(table: Table, header: str) -> bool:
    try:
        read_feature(table, header)
    except UnusableError:
        return False
    return True
