"""Made-up cohorts, against the figures that reference/record.R recorded."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.risk.cohorts import assessed
from tests.risk.recorded import differences

REFERENCE = Path(__file__).parent / "reference"


@pytest.mark.parametrize("name", ["fitted", "overconfident", "tied"])
def test_every_figure_that_r_gives_is_matched_in_any_row_order(name):
    expected = json.loads((REFERENCE / "expected.json").read_text())["cases"][name]
    path = REFERENCE / expected["file"]
    for data in (path, pd.read_csv(path).sample(frac=1, random_state=1)):
        summary = assessed(data, setting=expected["setting"], group="clinic").summary
        gaps = dict(differences(summary, expected))
        assert len(gaps) > 100
        assert {place: gap for place, gap in gaps.items() if not gap < 1e-6} == {}
