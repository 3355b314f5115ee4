import numpy as np
import pandas as pd
import pytest

import crcdash
from tests.risk.cohorts import FILES, assessed, calibrated, points_score


def exactly(*levels):
    """From each level's risk, people and events."""
    rows = [(risk, at < events) for risk, people, events in levels for at in range(people)]
    return pd.DataFrame(rows, columns=["risk", "outcome"])


def test_a_miscalibrated_points_score_does_not_pass():
    result = crcdash.assess(FILES / "patients-points-score.csv", "risk", "died")
    test = result.summary["hl_c"]
    assert (test["groups"], round(test["statistic"], 2)) == (4, 26.59)
    assert test["p"] == pytest.approx(2.4e-5, rel=0.02)
    assert result.deciles["lower"].tolist() == [0.1, 0.2, 0.4, 0.7]
    assert result.verdict.level == "large"


def test_a_lowest_risk_that_fills_a_decile_stands_alone():
    people = calibrated(1_000, 0)
    floor = people["risk"].quantile(0.35)
    deciles = assessed(people.assign(risk=people["risk"].clip(lower=floor))).deciles
    assert deciles["n"].tolist() == [350, 50, *[100] * 6]


def test_levels_whose_errors_cancel_within_each_decile_are_found():
    risks, errors = np.linspace(0.2, 0.77, 20).round(2), np.tile([0.15, -0.15], 10)
    result = assessed(
        exactly(*((r, 200, round(200 * (r + e))) for r, e in zip(risks, errors, strict=True)))
    )
    assert result.summary["hl_c"]["p"] > 0.99
    assert result.subgroups("level")["mean_error"].tolist() == pytest.approx(errors)
    assert result.verdict.level == "large"
    assert "off by 14.6 points" in result.verdict.headline


def test_a_level_too_rare_for_chi_square_does_not_hide_the_others():
    people = exactly((0.1, 500, 50), (0.2, 300, 90), (0.3, 300, 30), (0.4, 300, 150), (0.9, 1, 1))
    assert assessed(people).verdict.level == "large"


@pytest.mark.parametrize("levels", [5, 20])
def test_calibrated_scores_raise_few_false_alarms(levels):
    results = [assessed(points_score(levels, 1_000, seed)) for seed in range(150)]
    assert np.mean([each.verdict.level != "unclear" for each in results]) <= 0.06


def test_risks_without_ties_have_no_levels():
    assert assessed(calibrated(500, 0)).summary["by_level"] is None


def test_a_features_commonest_value_does_not_swallow_the_others():
    coma_scale = np.maximum(np.minimum(np.arange(200) // 4, 15), 3)
    table = assessed(calibrated(200, 0).assign(gcs=coma_scale), features="gcs").subgroups("feature")
    assert table["description"].tolist() == ["gcs 3 to 14", "gcs 15"]
