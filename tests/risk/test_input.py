import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

import crcdash
from crcdash import InputError
from crcdash.io.tables import Table
from crcdash.risk.example import example_patients
from crcdash.risk.figures.by_features import feature_sections
from crcdash.risk.figures.comparing import population_sections
from crcdash.risk.figures.files import FILES, Export
from crcdash.risk.figures.overall import overall_sections
from crcdash.risk.suggesting import suggested_roles
from tests.risk.cohorts import assessed, calibrated


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_text(text)
        return assessed(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("risk,outcome\n0.125,0\n0.5,1\n0.75,1\n", {}),
        ("Risk ;OUTCOME\n0,125;No\n0,5;yes\n0,75;YES\n", {}),
        ("risk,outcome\n12.5%,FALSE\n50 %,TRUE\n75%,TRUE\n", {}),
        ("risk;outcome\n12,5 %;0,0\n50 %;1,0\n75 %;1\n", {}),
        ("risk,outcome\n12.5,1\n50,2\n75%,2\n", {"percent": True, "event": "2"}),
        ("risk,outcome\n1.25e-1,alive\n.5,Dead\n.75,dead\n", {"event": "DEAD"}),
        ("risk,outcome\n0.125,-\n0.5,+\n0.75,+\n", {}),
        ("risk,outcome\n0.125,1\n0.5,0\n0.75,0\n", {"event": 0}),
    ],
)
def test_risks_and_outcomes_as_people_write_them(read, text, options):
    summary = read(text, **options).summary
    assert (summary["n"], summary["events"]) == (3, 2)
    assert summary["brier"] == pytest.approx((0.125**2 + 0.5**2 + 0.25**2) / 3)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("risk,outcome\n.1,alive\n.2,dead\n", {}, "'alive' or 'dead'; say which is the event"),
        ("risk,outcome\n.1,1\n.2,2\n", {}, "say which is the event"),
        ("risk,outcome\n.1,0\n.2,1\n", {"event": "died"}, "has no 'died'"),
        ("risk,outcome\n.1,0\n.2,1\n.1,0\n.2,1\n.3,9\n", {}, "line 6, outcome: '9' is a third"),
        ("risk,outcome\n12,0\n0.5,1\n40,1\n", {}, "if these are percentages"),
        ("risk,outcome\n12%,0\n0.5,1\n", {}, "line 3, risk: has no % sign"),
        ("risk,outcome\n.1,0\nhigh,1\n", {}, "line 3, risk: 'high' is not a number"),
        ("risk,outcome\n-2,0\n-1,0\n3,1\n", {}, "scores and not risks.*c statistic is 1.000"),
        ("risk,outcome\n,0\n.2,\n", {}, "no row that can be checked"),
        ("risks,outcome\n.1,0\n", {}, "has no column 'risk'; did you mean risks"),
        ("risk,outcome\n.1,0\n", {"features": ["outcome"]}, "is the outcome"),
        ("risk,outcome\n.1,0\n", {"setting": "internal"}, "external or development"),
        ("risk,outcome\n.1,0\n", {"threshold": 20}, "threshold: must lie between 0 and 1"),
    ],
)
def test_what_is_unclear_is_asked_about(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_rows_that_are_left_out_are_counted_and_named(read):
    rows = ["007,.2,0,50", "008,NA,1,60", "009,.4,,70", "010,1.2,1,55", "011,.6,1,", "012,0,0,41"]
    result = read(
        "\n".join(["id,risk,outcome,age", *rows, "013,.3,1,>90", "014,.3,1,9"]), features="all"
    )
    assert [(each["reason"], each["first_lines"]) for each in result.summary["left_out"]] == [
        ("outcome is missing", [4]),
        ("risk is missing", [3]),
        ("risk is outside 0 to 1", [5]),
    ]
    assert (result.summary["rows"], result.summary["n"]) == (8, 5)
    assert "1 of 8 rows is left out, as risk is missing (line 3)" in str(result.verdict)
    assert "1 risk is exactly 0 or 1" in str(result.verdict)
    assert result.corrected["left_out"].dropna().index.tolist() == [3, 4, 5]
    assert result.corrected["id"].tolist()[:2] == ["007", "008"]


def test_a_feature_may_carry_a_unit_or_its_own_decimal_mark(read):
    rows = (f'0.{n},{n % 2},{60 + n} kg,"{n},5",{n % 3}mg' for n in range(1, 9))
    text = "\n".join(["risk,outcome,weight,level,dose", *rows])
    weight, level, dose = read(text, features="all").check.cohort.features
    assert (weight.values[0], level.values[0]) == (61, 1.5)
    assert dose.categories == ("0mg", "1mg", "2mg")


def test_people_with_a_missing_feature_are_kept_as_a_subgroup():
    people = calibrated(200, 1).assign(name=[f"n{at}" for at in range(200)], ward=1)
    people = people.assign(a=people["a"].astype(object), sex=people["sex"].astype("category"))
    people.loc[:4, ["a", "sex"]] = None
    people.loc[5, "a"] = "<0.1"
    result = assessed(people, features="all")
    sizes = result.subgroups("feature").set_index("description")["n"]
    assert (sizes["a (missing)"], sizes["sex = (missing)"]) == (6, 5)
    assert result.subgroups()["n"].sum() == 200
    assert "missing or unreadable in sex (5) and a (6)" in str(result.verdict)
    assert result.check.cohort.unused_features.keys() == {"name", "ward"}


@pytest.mark.parametrize(
    ("risks", "outcomes", "absent", "reason"),
    [
        (np.linspace(0.1, 0.9, 40), [0] * 40, "c_statistic", "same outcome"),
        (np.linspace(0.1, 0.9, 40), [1] * 40, "calibration_intercept", "same outcome"),
        ([0.3] * 40, [0, 1] * 20, "calibration_slope", "same risk"),
        (np.linspace(0.1, 0.9, 40), [0] * 20 + [1] * 20, "calibration_slope", "separate"),
        ([0.2, 0.5, 0.5, 0.8], [0, 0, 1, 1], "calibration_slope", "separate"),
        ([0, 0, 1, 1], [0, 1, 1, 1], "calibration_intercept", "exactly 0 or 1"),
        ([0, 0, 0], [0, 1, 0], "oe_ratio", "no events are expected"),
        ([0.5, 0.5], [0, 1], "spiegelhalter_z", "no variance"),
        ([0.4], [1], "brier_ci95", "no spread"),
    ],
)
def test_awkward_data_get_what_can_be_computed_and_a_reason(risks, outcomes, absent, reason):
    summary = assessed({"risk": risks, "outcome": outcomes}).summary
    assert summary["brier"] == pytest.approx(np.mean((np.array(risks) - outcomes) ** 2))
    assert summary[absent] is None
    assert reason in summary["not_computed"][absent.replace("ci95", "interval")]


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 1e-300, 1e-9, 0.3, 0.5, 1 - 1e-16, 1]) | st.floats(0, 1),
            st.booleans(),
            st.sampled_from([np.nan, np.inf, 0, 1, 2.5, -1e12]),
            st.sampled_from(["a", "b", None]),
        ),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from([1, 9]),
    st.sampled_from(["external", "development"]),
)
def test_any_small_table_gives_every_output(rows, copies, setting):
    people = pd.DataFrame(rows * copies, columns=["risk", "outcome", "x", "kind"])
    result = assessed(people, features="all", group="kind", setting=setting)
    files = {name: make(Export(result.check)) for name, make in FILES.items() if "html" not in name}
    summary, model = json.loads(files["assessment.json"]), result.check.models["risk"]
    sections = [*overall_sections(model), *feature_sections(model), *population_sections(model)]
    assert "nan" not in f"{result.verdict}{[(s.about, s.tables, s.notes) for s in sections]}"
    assert files["corrected.csv"].count("\n") == len(people) + 1
    for name in result.statistics.query("value.isna()").index:
        assert summary["not_computed"][name]


def test_a_tiny_p_value_in_a_huge_sample_is_not_a_large_error():
    random = np.random.default_rng(0)
    risks = random.uniform(0.2, 0.7, 300_000)
    result = assessed({"risk": risks, "outcome": random.random(len(risks)) < risks + 0.006})
    assert result.summary["hl_c"]["p"] < 1e-4
    assert result.verdict.level == "small"
    assert "points too low on average, a small error" in result.verdict.headline


def test_a_large_p_value_is_no_proof_and_a_point_matters_when_risks_are_small():
    assert "no proof of calibration" in str(assessed(calibrated(150, 0)).verdict)
    assert assessed(calibrated(12, 0)).verdict.level == "too few"
    rare = assessed({"risk": 0.01, "outcome": np.arange(10_000) < 200}).verdict
    assert rare.headline == "Risks are 1.0 points too low on average, a large error"


def test_the_roles_of_columns_are_guessed():
    assert suggested_roles(Table("t", example_patients(300), ".")) == {
        "outcome": ["died"],
        "risks": ["risk_simple", "risk_overfitted"],
        "features": ["age", "creatinine", "lactate", "operation", "hospital"],
        "identifiers": ["patient_id"],
    }
    scores = calibrated(50, 0).assign(risk=lambda people: logit(people["risk"]))
    assert suggested_roles(Table("t", scores, "."))["risks"] == []


@pytest.mark.parametrize(
    ("headers", "outcome"),
    [
        (["male", "stroke"], []),
        (["smoking_status", "prior_event", "family_history_of_death", "stroke"], []),
        (["death_30d", "death_1y"], []),
        (["smoking_status", "Hospital death"], ["Hospital death"]),
    ],
)
def test_the_outcome_is_guessed_only_where_one_name_shows_it(headers, outcome):
    people = pd.DataFrame({"risk": [0.1, 0.2, 0.3]} | dict.fromkeys(headers, (0, 1, 0)))
    assert suggested_roles(Table("t", people, "."))["outcome"] == outcome


@pytest.mark.parametrize(
    ("scales", "percent", "divisors"),
    [
        ((1, 90), True, (1, 100)),
        ((1, 90), "B", (1, 100)),
        ((100, 90), True, (100, 100)),
        ((0.9, 2), True, (100, 100)),
        ((0.01, 0.9), True, (1, 100)),
        ((0.9, 9), ["a", "b"], (100, 100)),
    ],
)
def test_each_risk_column_has_its_own_scale(scales, percent, divisors):
    people = calibrated(200, 0)
    people[["a", "b"]] = np.outer(people["risk"], scales)
    result = crcdash.assess(people, ["a", "b"], "outcome", percent=percent)
    assert result.models["mean_risk"].tolist() == pytest.approx(
        (people[["a", "b"]].mean() / list(divisors)).tolist()
    )
    for name in "ab":
        corrected = result[name].correct(people[:1]).iloc[0]
        assert corrected == pytest.approx(result.corrected[f"{name}_logistic"].iloc[0], abs=1e-7)


def test_a_scale_that_is_in_doubt_is_asked_about():
    people = calibrated(200, 0).assign(other=lambda p: 10 * p["risk"])
    with pytest.raises(InputError, match="risk: could be percentages or shares"):
        crcdash.assess(people, ["risk", "other"], "outcome", percent=True)
    with pytest.raises(InputError, match="other: is named as percentages, but not as a risk"):
        assessed(people, percent="other")
