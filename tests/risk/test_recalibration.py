import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from crcdash import InputError
from crcdash.risk.recalibration import folds_of
from tests.risk.cohorts import assessed, calibrated, two_subgroups


@pytest.fixture(scope="module")
def overfitted():
    people = calibrated(1_500, 1).assign(risk=lambda p: expit(0.5 + 2 * logit(p["risk"])))
    return people.sort_values("risk"), assessed(people, threshold=0.3)


def test_corrections_and_their_cross_validation_agree_with_scikit_learn(overfitted):
    people, result = overfitted
    split, y = PredefinedSplit(folds_of(len(people)).astype(int)), people["outcome"]
    logits = logit(people[["risk"]])
    line, steps = LogisticRegression(C=np.inf, tol=1e-10), IsotonicRegression(out_of_bounds="clip")
    held_out = {
        "logistic": cross_val_predict(line, logits, y, cv=split, method="predict_proba")[:, 1],
        "isotonic": cross_val_predict(steps, people["risk"], y, cv=split),
    }
    fitted = {
        "logistic": line.fit(logits, y).predict_proba(logits)[:, 1],
        "isotonic": steps.fit_transform(people["risk"], y),
    }
    for method, risks in held_out.items():
        assert result.recalibration.loc[method, "brier"] == pytest.approx(((y - risks) ** 2).mean())
        ours = result.corrected.loc[people.index, f"risk_{method}"]
        np.testing.assert_allclose(ours, fitted[method], atol=1e-6)


def test_the_coefficients_alone_give_the_corrected_risks(overfitted):
    people, result = overfitted
    terms, corrected = result.coefficients.groupby("method"), result.corrected.loc[people.index]
    for method in ("intercept", "logistic"):
        intercept, slope = terms.get_group(method)["value"]
        by_hand = expit(intercept + slope * logit(people["risk"]))
        np.testing.assert_allclose(corrected[f"risk_{method}"], by_hand, atol=1e-8)
    knots = terms.get_group("isotonic")
    by_hand = np.interp(people["risk"], knots["risk"], knots["value"])
    np.testing.assert_allclose(corrected["risk_isotonic"], by_hand, atol=1e-8)
    assert corrected["risk_intercept"].sum() == pytest.approx(people["outcome"].sum())


def test_the_reclassification_table_counts_those_who_cross(overfitted):
    _, result = overfitted
    rows, table = result.corrected, result.reclassification().loc["logistic"]
    crossed = rows.groupby([rows["risk"] >= 0.3, rows["risk_logistic"] >= 0.3])["outcome"]
    assert table.query("n > 0")["n"].tolist() == crossed.size().tolist()
    assert table.query("n > 0")["events"].tolist() == crossed.sum().tolist()
    assert (rows["risk_logistic_move"] == "moves up").sum() == table.loc["moves up", "n"] > 0


def test_only_a_correction_that_helps_out_of_sample_is_advised(overfitted):
    def advised(result):
        return result.check.models["risk"].best_method

    assert advised(overfitted[1]) == "logistic"
    assert advised(assessed(two_subgroups("category", 2), features="a")) == "cluster"
    right = assessed(calibrated(400, 2))
    assert advised(right) is None
    in_sample = ((right.corrected["outcome"] - right.corrected["risk_isotonic"]) ** 2).mean()
    assert in_sample < right.summary["brier"] < right.recalibration.loc["isotonic", "brier"]


def test_shifts_by_group_are_a_ridge_regression_and_stay_finite_without_events():
    people = calibrated(400, 3).assign(site=np.arange(400) % 3)
    people.loc[people["site"] == 2, "outcome"] = 0
    terms = assessed(people, group="site").coefficients.query("method == 'group'")["value"]
    design = np.column_stack([np.ones(400), logit(people["risk"]), np.eye(3)[people["site"]]])
    model = sm.GLM(people["outcome"], design, sm.families.Binomial())
    assert model.score(terms.to_numpy()) == pytest.approx([0, 0, *terms[2:]], abs=1e-6)


def test_other_people_are_corrected_as_the_same_people_would_be():
    people = calibrated(500, 4)
    result = assessed(people, features="all", group="sex")
    others = people.query("sex == 'M'").drop(columns="outcome")[::-1]
    for method in ("logistic", "isotonic", "cluster", "group"):
        expected = result.corrected.loc[others.index, f"risk_{method}"]
        pd.testing.assert_series_equal(
            result.correct(others, method), expected, check_index=False, atol=1e-8
        )
    with pytest.raises(InputError, match="sex: nobody who was checked had 'X'"):
        result.correct(others.assign(sex="X"), "cluster")
