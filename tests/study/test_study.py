import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mean_poisson_deviance

from crcdash import InputError, Study
from crcdash.calibration.plan import plan_study
from crcdash.study.criteria import misfit
from crcdash.study.parameters import Box


@pytest.mark.parametrize(
    ("fields", "place", "cause"),
    [
        ({"bounds": {"onset_max": (0.03, 0.02)}}, "bounds.onset_max", "swap"),
        ({"bounds": {"onset_max": (0.02, 0.02)}}, "bounds.onset_max", "empty"),
        ({"bounds": {"onset_max": ()}}, "bounds.onset_max", "lower, upper"),
        ({"bounds": {"onset_max": ("", 1)}}, "bounds.onset_max", "lower bound is empty"),
        ({"bounds": {"onset_max": (0.01, np.inf)}}, "bounds.onset_max", "finite"),
        ({"bounds": {"onset_max": np.nan}}, "bounds.onset_max", "finite"),
        ({"bounds": {"onset_max": (0, 0.02)}}, "bounds.onset_max", "between"),
        ({"bounds": {"onset_max": (0.01, 5)}}, "bounds.onset_max", "between"),
        ({"bounds": {"onset_mx": 0.02}}, "bounds.onset_mx", "did you mean onset_max"),
        ({"targets": {"crc": 0}, "criterion": "both"}, "targets.crc", "Poisson"),
        ({"targets": {"crc": 146}}, "targets.crc", "percent"),
        ({"targets": {"polyps": 1}}, "targets.polyps", "not an output"),
        ({"targets": {"crc": 1, "CRC": 2}}, "targets.crc", "more than once"),
        ({"targets": {}}, "targets", "at least 1"),
        ({"targets": [{"name": "crc", "value": 1, "age_from": 80}]}, "targets.0.age_to", "below"),
        ({"targets": [{"name": "crc", "value": 1, "lb": 0.5}]}, "targets.0.ub", "both"),
        ({"targets": [{"name": "crc", "value": 1, "lb": 2, "ub": 3}]}, "targets.0.value", "inside"),
        ({"settings": {"tolerance_percent": 0}}, "settings.tolerance_percent", "0.01"),
        ({"criterion": "mse"}, "criterion", "'sse'"),
        ({"preset": "huge"}, "preset", "'quick'"),
        ({"seed": -1}, "seed", "from 0"),
        ({"settings": {"population": 10**9}}, "settings.population", "20,000"),
        ({"settings": {"generations": 2.5}}, "settings.generations", "whole number"),
        ({"settings": {"cohort": 10**7}}, "settings.cohort", "at most"),
        ({"populaton": 5}, "populaton", "not a known field"),
    ],
)
def test_bad_input_is_refused_by_field(fields, place, cause):
    with pytest.raises(InputError) as refusal:
        plan_study(Study(**fields))
    assert list(refusal.value.problems) == [place]
    assert cause in refusal.value.problems[place]


def test_fixing_every_parameter_is_refused():
    bounds = {name: ends[0] for name, ends in plan_study(Study()).study.bounds.items()}
    with pytest.raises(InputError, match="free at least one"):
        plan_study(Study(bounds=bounds))


def test_a_study_comes_back_whole_from_toml(tmp_path):
    targets = [{"name": "crc", "value": 0.5, "sex": "Women", "age_from": 60, "age_to": 64}]
    given = Study(name='"é"', preset="paper", settings={"population": 77}, targets=targets)
    study = plan_study(given.changed(bounds={"onset_max": 0.02, "onset_slope": (0.1, 0.15)})).study
    (tmp_path / "s.toml").write_text(study.to_toml(), encoding="utf-8")
    assert Study.from_toml(tmp_path / "s.toml") == study
    assert (study.settings.population, study.settings.cohort) == (77, 100_000)
    assert study.targets[0].key == "crc_female_60_64"


def test_a_target_table_is_found_beside_its_study(tmp_path):
    (tmp_path / "s.toml").write_text('targets = "t.csv"')
    (tmp_path / "t.csv").write_text("Name;Value;Sex\nCRC;1,46;\nEarly adenoma;12,5;F\n")
    frame = pd.DataFrame(
        {"name": ["crc", "early_adenoma"], "value": [1.46, 12.5], "sex": [None, "female"]}
    )
    assert (
        plan_study(Study.from_toml(tmp_path / "s.toml")).study
        == plan_study(Study(targets=frame)).study
    )


def test_a_new_preset_keeps_the_sizes_that_the_user_chose():
    settings = Study(settings={"replications": 7}).changed(preset="paper").settings
    assert (settings.replications, settings.population) == (7, 5000)


def test_the_design_covers_the_default_box_widened_to_the_bounds():
    plan = plan_study(Study(bounds={"onset_max": (0.02, 0.1), "onset_slope": 0.1}))
    assert plan.design_bounds.low[:2].tolist() == [0.012005, 0.0508]
    assert plan.design_bounds.high[:2].tolist() == [0.1, 0.2032]
    assert plan.bounds.free[:2].tolist() == [True, False]


@given(st.floats(0, 1), st.floats(1e-6, 10), st.floats(1.01, 100))
def test_the_unit_cube_maps_onto_a_box_and_back(unit, low, ratio):
    box = Box(np.array([low]), np.array([low * ratio]), np.array([True]))
    value = box.from_unit(np.array([[unit]]))
    assert box.low <= value <= box.high
    assert box.to_unit(value) == pytest.approx(unit, abs=1e-9)


@given(st.floats(0.01, 100), st.floats(0.01, 100))
def test_criteria_are_the_textbook_ones(target, output):
    outputs, targets = np.array([[output]]), np.array([target])
    assert misfit("sse", outputs, targets).item() == pytest.approx((target - output) ** 2)
    expected = mean_poisson_deviance([target], [output])
    assert misfit("poisson", outputs, targets).item() == pytest.approx(expected, abs=1e-9)
