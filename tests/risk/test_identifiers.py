import uuid

import numpy as np
import pandas as pd
import pytest

import crcdash
from crcdash import InputError
from crcdash.io.tables import Table
from crcdash.risk.identifiers import identifier_evidence
from tests.risk.cohorts import FILES, assessed, calibrated

IDENTIFIERS = {
    "row numbers": lambda r, n: np.arange(1, n + 1),
    "shuffled": lambda r, n: r.permutation(n) + 5_001,
    "gapped and shuffled": lambda r, n: r.choice(3 * n, n, replace=False),
    "in tens": lambda r, n: 10 * r.permutation(n),
    "in blocks by site": lambda r, n: r.permutation(n) + 100_000 * r.integers(1, 3, n) ** 3,
    "sparse and rising": lambda r, n: r.geometric(0.001, n).cumsum(),
    "record numbers": lambda r, n: 10**6 + r.choice(9 * 10**6, n, replace=False),
    "some readmitted": lambda r, n: r.permutation(n) % (n - n // 20),
    "two rows each": lambda r, n: r.permutation(n) // 2,
    "some missing": lambda r, n: np.where(r.random(n) < 0.1, np.nan, r.permutation(n)),
    "padded": lambda r, n: [f"{k:07}" for k in r.choice(10**5, n, replace=False)],
    "too long for a float": lambda r, n: [f"9{k:019}" for k in range(n)],
    "lettered": lambda r, n: [f"P-{k}" for k in r.permutation(n)],
    "uuid": lambda r, n: [str(uuid.UUID(bytes=r.bytes(16))) for _ in range(n)],
}
FEATURES = {
    "age": lambda r, n: r.integers(18, 95, n),
    "age, sorted": lambda r, n: np.sort(r.integers(18, 95, n)),
    "year": lambda r, n: r.integers(2005, 2025, n),
    "day of the year": lambda r, n: r.integers(1, 366, n),
    "platelets": lambda r, n: r.normal(250, 60, n).round(),
    "platelets a microlitre": lambda r, n: r.normal(250_000, 60_000, n).round(),
    "birth weight": lambda r, n: r.normal(3_300, 550, n).round(),
    "ferritin": lambda r, n: r.lognormal(5, 1.2, n).round(),
    "viral load": lambda r, n: r.lognormal(13, 2, n).round(),
    "creatinine, sorted": lambda r, n: np.sort(r.lognormal(0, 0.3, n)),
    "weight with its unit": lambda r, n: [f"{k:.0f}g" for k in r.normal(3_300, 550, n)],
    "diagnosis": lambda r, n: [f"I{k}" for k in r.integers(10, 40, n)],
}


def share_taken_for_identifiers(make):
    columns = (make(np.random.default_rng(s), n) for s in range(4) for n in (200, 1_000, 5_000))
    tables = (Table("t", pd.DataFrame({"v": column}), ".") for column in columns)
    return np.mean([identifier_evidence(table, "v") is not None for table in tables])


@pytest.mark.parametrize("kind", IDENTIFIERS)
def test_identifiers_are_known_by_their_values(kind):
    assert share_taken_for_identifiers(IDENTIFIERS[kind]) == 1


@pytest.mark.parametrize("kind", FEATURES)
def test_real_features_are_kept(kind):
    assert share_taken_for_identifiers(FEATURES[kind]) == 0


@pytest.mark.parametrize("features", ["all", ["X", "age"]])
def test_row_numbers_do_not_make_a_calibrated_model_look_wrong(features):
    result = crcdash.assess(FILES / "patients-row-numbers.csv", "risk", "died", features=features)
    assert result.verdict.level == "unclear"
    assert result.summary["clusters"]["features"] == ["age"]
    assert "X is not used as a feature: it numbers the rows" in str(result.verdict)
    assert result.corrected["X"].tolist() == list(range(1, 401))


def test_a_doubtful_column_is_left_out_unless_it_is_named():
    people = calibrated(60, 0).assign(cost=np.arange(60) ** 2 + 100, node_number=[0, 1, 2] * 20)
    people[""] = [f"row {at}" for at in range(60)]
    unused = assessed(people, features="all").check.cohort.unused_features
    assert list(unused) == ["cost", "node_number", ""]
    named = assessed(people, features=["cost", "node_number"])
    assert named.summary["clusters"]["features"] == ["cost", "node_number"]


def test_a_marked_identifier_is_kept_and_is_no_feature():
    people = calibrated(60, 0).assign(family=np.arange(60) // 10)
    result = assessed(people, features="all", id="Family")
    assert result.summary["clusters"]["features"] == ["sex", "a", "b"]
    assert result.corrected["family"].tolist() == people["family"].tolist()
    with pytest.raises(InputError, match="family: is an identifier"):
        assessed(people, features="family", id="family")
