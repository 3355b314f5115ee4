"""The optional parameters, and a user's life table."""

import numpy as np
import pandas as pd
import pytest

import crcdash
from crcdash import InputError, Study
from crcdash.calibration.plan import plan_study
from crcdash.io.tables import Upload
from crcdash.models.colorectal.life_table import read_life_table
from crcdash.models.colorectal.parameters import DEFAULTS
from crcdash.models.colorectal.simulator import BirthCohort
from crcdash.models.colorectal.targets import OUTPUTS, Subgroup

AGES = np.arange(100)
LIFE = pd.DataFrame({"Age": AGES, "Men": 0.02 + AGES / 1000, "Women": 0.01})


def simulated(params, engine="exact", **options):
    return crcdash.simulate(params, engine=engine, progress=False, **options)[
        list(OUTPUTS)
    ].to_numpy()[0]


def life(table):
    return read_life_table(Upload("life.csv", table.to_csv(index=False).encode()))


def test_women_with_mens_factors_differ_only_by_direct_cancers():
    alike = {
        "female_onset": 1,
        "female_early": 1,
        "female_advanced": 1,
        "direct_cancer_multiplier": 0,
    }
    assert simulated(alike, sex="female", ages=60) == pytest.approx(simulated(alike, ages=60))


def test_with_no_adenomas_cancer_follows_its_multiplier():
    once, thrice = (simulated({"onset_max": 0, "direct_cancer_multiplier": k})[2] for k in (1, 3))
    assert thrice / once == pytest.approx(3, rel=0.02)


@pytest.mark.parametrize(
    "params",
    [
        {"regression_multiplier": 0, "fast_cancer_multiplier": 0, "direct_cancer_multiplier": 40},
        {"regression_multiplier": 18, "fast_cancer_multiplier": 100, "progression_1": 57},
        {"female_onset": 2, "female_early": 0.3, "female_advanced": 5, "early_risk_scale": 5.6},
    ],
)
def test_both_engines_agree_far_from_the_defaults(params, tmp_path):
    LIFE.to_csv(tmp_path / "life.csv", index=False)
    options = {"sex": "female", "life_table": tmp_path / "life.csv"}
    exact = simulated(params, **options)
    assert simulated(params, "micro", cohort=1_000_000, **options) == pytest.approx(
        exact, rel=0.03, abs=0.004
    )
    assert not np.allclose(exact, simulated({"onset_max": DEFAULTS[0]}, **options), rtol=0.2)


def test_survival_follows_the_life_table():
    shares = BirthCohort(Subgroup(age_from=10, age_to=10), 100, life(LIFE)).expect(DEFAULTS[None])
    assert shares.sum() == pytest.approx(np.prod(1 - LIFE["Men"][:11]), rel=1e-5)


def test_a_long_table_of_rates_gives_the_same_life_table():
    long = LIFE.melt("Age", var_name="Sex", value_name="q").assign(mx=lambda t: -np.log1p(-t["q"]))
    assert life(long).male == pytest.approx(life(LIFE).male)
    with pytest.raises(InputError, match="no male value for age 1;"):
        life(LIFE[::5])
    with pytest.raises(InputError, match=r"line 2, Women: .*not per 1,000"):
        life(LIFE.assign(Women=10))


def test_optional_parameters_are_fixed_until_a_study_moves_them():
    plan = plan_study(
        Study(bounds={"female_onset": 0.394, "regression_multiplier": (0, 3), "female_early": 2})
    )
    assert [p.name for p in plan.simulator.parameters[19:]] == [
        "female_early",
        "regression_multiplier",
    ]
    assert plan.free_names[19:] == ["regression_multiplier"]
    with pytest.raises(InputError, match="between 0 and 18"):
        plan_study(Study(bounds={"regression_multiplier": (1, 19)}))
