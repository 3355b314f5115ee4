"""Applying a correction to people who were not in the table."""

import numpy as np
import pandas as pd

from crcdash.io.tables import Table
from crcdash.risk.check import ModelCheck
from crcdash.risk.columns import header_in, label_key, labels_in, numbers_in
from crcdash.risk.corrections import Method
from crcdash.risk.features import MISSING_LABEL, Feature
from crcdash.risk.risks import percent_columns, read_risks, risk_numbers


def corrected_risks(model: ModelCheck, method: Method, table: Table) -> pd.Series:
    """NaN where a risk is missing, or outside 0 to 1."""
    correction, cohort = model.recalibration(method).correction, model.check.cohort
    unknown = np.full(len(table.cells), -1)
    header = header_in(table, model.name)
    numbers = risk_numbers(table, header)
    is_percent = model.name in cohort.percent or bool(percent_columns({header: numbers}, False))
    risks = read_risks(table, header, numbers, is_percent, unknown)
    codes = np.zeros(len(risks), dtype=np.int64)
    if method == "cluster" and model.check.clusters:
        codes = model.check.clusters.place([_like(each, table) for each in cohort.features])
    elif method == "group" and cohort.group:
        codes = _like(cohort.group, table).values.astype(np.int64)
    corrected = correction.apply(np.where((risks >= 0) & (risks <= 1), risks, np.nan), codes)
    return pd.Series(corrected, index=table.cells.index, name=f"{model.name}_{method}")


def _like(known: Feature, table: Table) -> Feature:
    """The same feature of the table's people, with the same numbering of categories."""
    header = header_in(table, known.name)
    if not known.categories:
        return Feature(known.name, numbers_in(table, header).values)
    labels = labels_in(table, header)
    names = (*labels.names, MISSING_LABEL)
    position = {label_key(name): at for at, name in enumerate(known.categories)}
    values = np.array([position.get(label_key(name), np.nan) for name in names])[labels.codes]
    if np.isnan(values).any():
        row = np.isnan(values).argmax()
        problem = f"nobody who was checked had {names[labels.codes[row]][:40]!r}"
        raise table.error(table.cells.index[row], header, f"{problem}; use another method")
    return Feature(known.name, values, known.categories)
