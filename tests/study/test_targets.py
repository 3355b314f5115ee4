from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from crcdash import InputError, Study
from crcdash.calibration.plan import objectives_of, plan_study
from crcdash.io.tables import Upload, to_csv
from crcdash.study.grouping import group_names
from crcdash.study.target_tables import row_of
from crcdash.study.targets import Target, widening
from tests.studies import OWN_READER, read_targets

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the published samples are absent")


def read(text, is_bundled=False):
    return read_targets(Upload("t.csv", text.encode()), is_bundled)


def test_darths_layout_joins_target_and_time():
    first, second = read(
        '"Target","Time","Pop","value","se","lb","ub"\nSurv,10,9,.9,.01,.8,.95\nSurv,20,9,.7,NA,.6,.8'
    )
    assert (first.key, second.key, first.group) == ("Surv_10", "Surv_20", "Surv")
    assert first.standard_error == 0.01
    assert second.standard_error == pytest.approx(0.1 / 1.96, rel=1e-4)


def test_imabcs_layout_takes_the_stopping_bounds_as_hard_limits():
    [target] = read(
        "target_names,target_groups,targets,current_lower_bounds,current_upper_bounds,"
        "stopping_lower_bounds,stopping_upper_bounds\nx,g,2,0,9,1.5,3"
    )
    assert (target.group, target.limits(0.01, widening=2), target.standard_error) == (
        "g",
        (1.5, 3),
        None,
    )


@needs_samples
def test_the_published_tables_load_unchanged():
    darth = read_targets(SAMPLES / "targets" / "darth_sick_sicker.csv", False)
    imabc = read_targets(SAMPLES / "crcspin" / "targets.csv", False)
    assert (len(darth), darth[4].key, round(darth[4].value, 3)) == (9, "Prevalence_20", 0.495)
    assert (len(imabc), len(set(group_names(imabc))), imabc[14].lower_limit) == (41, 6, 3.33e-5)


def test_a_workbook_reads_as_its_text_does(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Registry 2020"],
        [],
        ["Name", "Value", "Age from", "Age to"],
        ["crc", 1.234, 60, 64],
        ["crc", "x"],
    ):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="row 5, Value: 'x' is not a number"):
        read_targets(tmp_path / "t.xlsx", True)
    book.active.delete_rows(5)
    book.save(tmp_path / "t.xlsx")
    assert read_targets(tmp_path / "t.xlsx", True) == read(
        "name\tvalue\tage_from\tage_to\ncrc\t1.234\t60\t64", True
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,value\na,1\nb,2\nA,3", "line 4: repeats A from line 2"),
        ("name,value,lower,upper\na,1,0,2", "column lower: is not understood"),
        ("name,value,lb\na,1,0", "line 2, ub: is missing"),
        (
            "name,value,lower_limit,upper_limit\na,1,2,3",
            "line 2, value: must lie inside its hard limits",
        ),
        ("name,value,use\na,1,maybe", "line 2, use"),
        ("name,value,se\na,20,5%", "write them alike"),
        ("name,value\n" + "".join(f"a{i},1\n" for i in range(201)), "limit of 200"),
    ],
)
def test_a_faulty_table_names_the_row_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_fraction_gets_a_message_and_a_percent_sign_settles_it():
    with pytest.raises(InputError, match=r"looks like a fraction.*write 17\.88"):
        plan_study(Study(targets={"early_adenoma": 0.1788}))
    assert plan_study(Study(targets={"early_adenoma": 0.76, "advanced_adenoma": 0.015}))
    with pytest.raises(InputError, match="looks like a fraction"):
        plan_study(Study(targets={"advanced_adenoma": 0.0886}))
    small = read("name,value\nearly_adenoma,0.1788 %", True)
    assert plan_study(Study(targets=small)).objectives.targets.tolist() == [0.1788]
    assert plan_study(
        Study(targets=[{"name": "early_adenoma", "value": 0.2, "age_from": 20, "age_to": 24}])
    )


@given(st.floats(-1e9, 1e9), st.floats(1e-9, 1e3), st.sampled_from(["fit", "validate", "omit"]))
def test_a_target_survives_the_editor_and_the_template(value, se, use):
    target = Target(name="1.0", value=value, se=se, use=use, group="g")
    assert OWN_READER.target_from(row_of(target)) == target
    assert read(to_csv(OWN_READER.template([target])))[0].model_dump(
        exclude={"name"}
    ) == target.model_dump(exclude={"name"})


@pytest.mark.parametrize("count", [1, 9, 30])
def test_the_truth_meets_every_widened_interval_95_times_in_100(count):
    targets = [Target(name=f"t{i}", value=0, se=1) for i in range(count)]
    ignored = [
        Target(name="v", value=0, se=1, use="validate"),
        Target(name="h", value=0, se=1, lower_limit=-1, upper_limit=1),
    ]
    low, high = targets[0].limits(0.01, widening(targets + ignored))
    assert (stats.norm.cdf(high) - stats.norm.cdf(low)) ** count == pytest.approx(0.95)


@pytest.mark.parametrize(
    ("names", "groups"),
    [
        ("a b c d e", "a b c d e"),
        ("inc_20 inc_40 inc_60 prev_m_20 prev_m_40 odd", "inc inc inc prev_m prev_m odd"),
        ("y_m_1 y_m_2 y_m_3 y_f_1 y_f_2 y_f_3", "y_m y_m y_m y_f y_f y_f"),
        ("y1 y2 y3 y4 y5 y6", "y1-y2 y1-y2 y3-y4 y3-y4 y5-y6 y5-y6"),
    ],
)
def test_many_targets_are_grouped_by_their_names(names, groups):
    found = group_names([Target(name=name, value=1) for name in names.split()])
    assert [group.replace(" to ", "-") for group in found] == groups.split()


def test_chi_square_sums_within_a_group_and_leaves_validation_out():
    table = pd.DataFrame(
        {
            "name": list("abcde"),
            "value": 10.0,
            "se": [1, 2, 5, None, 1],
            "group": ["g", "g", None, None, None],
            "use": ["fit", "fit", "fit", "validate", "omit"],
        }
    )
    objectives = objectives_of(Study(model={"tables": []}, targets=table))
    assert [objective.key for objective in objectives.groups] == ["g", "c"]
    assert objectives.misfits("chi-square", np.array([[12, 4, 20, np.nan]])).tolist() == [
        [4 + 9, 4]
    ]


def test_chi_square_never_invents_a_variance():
    with pytest.raises(InputError, match=r"targets\.crc: needs se"):
        plan_study(Study(criterion="Chi square"))
