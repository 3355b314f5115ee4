"""Each kind of table, as people and programs spell it, gives the same values or a clear refusal."""

import io
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import crcdash
from crcdash import InputError, InputWarning, Study
from crcdash.calibration.plan import plan_study
from crcdash.cli import app
from crcdash.io.tables import Upload
from crcdash.models.colorectal.life_table import read_life_table
from crcdash.models.colorectal.targets import ColorectalTarget
from crcdash.study.prior_tables import read_priors
from crcdash.study.priors import Prior
from tests import own_models
from tests.studies import read_targets

FILES = Path(__file__).parent / "files"


def text(content, name="t.csv"):
    return Upload(name, content.encode())


@st.composite
def saved(draw, columns, spellings):
    """The columns in a file, each under one of its spellings, in any order and dialect."""
    style = draw(
        st.sampled_from([str, str.upper, str.title, lambda header: header.replace(" ", ".")])
    )
    frame = pd.DataFrame(columns)[draw(st.permutations(list(columns)))]
    frame = frame.rename(columns={c: style(draw(st.sampled_from(spellings[c]))) for c in frame})
    missing = draw(st.sampled_from(["", "NA", "n/a", "NaN", "NULL", ".", "-", "None"]))
    separator = draw(st.sampled_from([",", ";", "\t", "xlsx"]))
    options = {"na_rep": missing, "index": draw(st.booleans())}
    if separator == "xlsx":
        frame.to_excel(content := io.BytesIO(), startrow=draw(st.integers(0, 2)), **options)
        return Upload("t.xlsx", content.getvalue())
    body = frame.to_csv(sep=separator, decimal="," if separator == ";" else ".", **options)
    title = draw(st.sampled_from(["", "Données, 2020\n\n"]))
    return Upload("t.csv", (title + body).encode(draw(st.sampled_from(["utf-8", "cp1252"]))))


TARGETS = {
    "name": ["early_adenoma", "crc"],
    "sex": ["female", "male"],
    "age_from": [60, 50],
    "age_to": [64, 54],
    "value": [17.5, 1.25],
    "se": [0.25, None],
    "lb": [None, 1.125],
    "ub": [None, 1.5],
}
TARGET_SPELLINGS = {
    "name": ["name", "term", "parm", "target_names"],
    "sex": ["sex", "gender"],
    "age_from": ["age from", "Age (from)", "AgeFrom", "age start", "age from (years)"],
    "age_to": ["age to", "Age (to)", "age end"],
    "value": ["value", "estimate", "value (%)", "targets", "Coef."],
    "se": ["se", "S.E.", "Std. Error", "std error", "SE (%)", "Std. Err.", "SE...."],
    "lb": ["lb", "conf low", "lower 95% CI", "2.5 %", "min95", "lower.CL", "ll"],
    "ub": ["ub", "conf high", "95% CI upper", "97.5 %", "max95", "upr", "UB [%]"],
}


@given(saved(TARGETS, TARGET_SPELLINGS))
def test_targets_read_back_in_every_spelling(file):
    rows = [dict(zip(TARGETS, row, strict=True)) for row in zip(*TARGETS.values(), strict=True)]
    assert read_targets(file, True) == tuple(ColorectalTarget(**row) for row in rows)


PRIORS = {
    "name": ["a", "b"],
    "distribution": ["uniform", "normal"],
    "mean": [None, 0.5],
    "sd": [None, 0.25],
    "min": [0.25, None],
    "max": [0.75, 2.5],
}
PRIOR_SPELLINGS = {
    "name": ["name", "parameter", "parameter name"],
    "distribution": ["distribution", "dist", "dist base name"],
    "mean": ["mean", "mu"],
    "sd": ["sd", "S.D.", "std dev"],
    "min": ["min", "lb", "lower", "low", "minimum", "lower bound", "min (per year)"],
    "max": ["max", "ub", "upper", "high", "maximum", "upper limit"],
}


@given(saved(PRIORS, PRIOR_SPELLINGS))
def test_priors_read_back_in_every_spelling(file):
    assert read_priors(file) == {
        "a": Prior(min=0.25, max=0.75),
        "b": Prior(distribution="normal", mean=0.5, sd=0.25, max=2.5),
    }


AGES = np.arange(101)
CHANCES = {"male": (0.0005 * 1.06**AGES).round(6), "female": (0.0003 * 1.06**AGES).round(6)}
LONG = {"age": [*AGES, *AGES], "sex": ["M"] * 101 + ["F"] * 101, "qx": np.r_[*CHANCES.values()]}
LIFE_SPELLINGS = {
    "age": ["age", "x", "age (years)"],
    "sex": ["sex", "gender"],
    "qx": ["qx", "q(x)", "q_x", "death probability"],
    "male": ["male", "men", "males", "qx male"],
    "female": ["female", "women", "female q(x)"],
}


def assert_is_our_life_table(table):
    for sex, chances in CHANCES.items():
        assert getattr(table, sex) == pytest.approx(chances[:100], rel=1e-6)


@given(saved(LONG, LIFE_SPELLINGS) | saved({"age": AGES} | CHANCES, LIFE_SPELLINGS))
def test_life_tables_read_back_in_every_spelling(file):
    assert_is_our_life_table(read_life_table(file))


@given(
    st.sampled_from(["onset_max", "Onset max", "onset.max", "ONSET-MAX", "onset max (per year)"]),
    st.sampled_from(["0.02", "2%", "2e-2"]),
)
def test_parameter_sets_read_back_in_every_spelling(tmp_path_factory, header, cell):
    (path := tmp_path_factory.mktemp("sets") / "t.csv").write_text(f"{header}\n{cell}\n")
    found = crcdash.simulate(path, engine="exact", progress=False)
    assert found.equals(crcdash.simulate({"onset_max": 0.02}, engine="exact", progress=False))


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (
            "targets-r-headers.csv",
            [("early_adenoma_male_60_64", 17.5, 0.4), ("crc_male_60_64", 1.1, 0.05)],
        ),
        (
            "targets-se-percent.csv",
            [("early_adenoma", 17.88, 0.4), ("advanced_adenoma", 8.86, 0.3), ("crc", 1.46, 0.05)],
        ),
        (
            "targets-percent-cells.xlsx",
            [("crc_male_40_49", 0.2, 0.02), ("crc_male_50_54", 0.4, 0.03)],
        ),
        (
            "targets-merged-sex.xlsx",
            [
                ("early_adenoma_female_55_79", 11, None),
                ("advanced_adenoma_female_55_79", 5, None),
                ("crc_female_55_79", 0.8, None),
            ],
        ),
        ("targets-hidden-sheet.xlsx", [("crc", 1.46, None)]),
    ],
)
def test_the_bundled_models_targets_are_as_the_file_shows(file, expected):
    targets = plan_study(Study(targets=FILES / file)).study.targets
    assert [(t.key, t.value, t.se) for t in targets] == expected


@pytest.mark.parametrize(
    ("file", "names"),
    [
        (FILES / "targets-hash-and-total.csv", ["# of deaths", "cases", "total"]),
        (
            FILES / "targets-by-age-and-year.csv",
            ["cancers_2020_40", "cancers_2020_50", "cancers_2021_40"],
        ),
        (FILES / "targets-utf8.csv", ["≥10 mm"]),
        (text("name,hpv,n,value,se\np,16,50,1,.1\np,18,60,2,.1"), ["p_16", "p_18"]),
        (text("name,vaccine,value\np,none,1\np,two doses,2"), ["p_none", "p_two doses"]),
        (text("name,year,age,value\np,2020,0-4,1\np,2020,5+,2"), ["p_0-4", "p_5+"]),
        (text("name,age,value\np40,40,1\np50,50,2"), ["p40", "p50"]),
        (text('"","Estimate","Std. Error"\n"p",1,.1'), ["p"]),
        (pd.DataFrame({"value": [1.0]}, index=["p"]), ["p"]),
    ],
)
def test_an_own_models_targets_are_told_apart(file, names):
    assert [target.key for target in read_targets(file, False)] == names


@pytest.mark.parametrize(
    "band", ["55-64", "55–64", "55 to 64", "55-64 years", "[55,65)", "(54,64]"]
)
@pytest.mark.parametrize("name", ["Cancer", "CRC", "Colorectal cancer"])
def test_an_age_band_may_be_one_cell_and_a_label_is_a_name(band, name):
    targets = read_targets(text(f"Name;Age group;Value\n{name};{band};1"), True)
    assert plan_study(Study(targets=targets)).study.targets[0].key == "crc_male_55_64"


@pytest.mark.parametrize("name", ["Cancer, women 60–64", "crc_female_60_64"])
def test_a_label_with_its_people_is_a_name(name):
    assert plan_study(Study(targets={name: 1})).study.targets[0].key == "crc_female_60_64"


@pytest.mark.parametrize(
    ("file", "is_bundled", "message"),
    [
        (FILES / "targets-error-cell.xlsx", True, "cell C3: holds the error #DIV/0!"),
        (text("name,value,wobble\na,1,0.1"), False, "column wobble: .*uncertainty"),
        (text("name,value,se,wobble\na,1,1,\nb,1,,2"), False, "column wobble: .*uncertainty"),
        (text("name,value,95% CI\na,1,0.5 to 2"), False, "column 95% CI: .*uncertainty"),
        (text("name,value,se,von,bis\ncrc,1,0.1,60,64"), True, "column von: .*age_from"),
        (text("name,value,se,age_from,until\ncrc,1,0.1,60,64"), True, "column until"),
        (text("name,value,band\ncrc,1,60-64"), True, "column band"),
        (text("name,value,who\ncrc,1,women"), True, "column who"),
        (text("name,value,group\ncrc,1,women"), True, "column group"),
        (text("name,value,lb (90%),ub (90%)\na,1,0,2"), False, "95% interval"),
        (text("name,value (per 100000)\ncrc,50"), True, "must be in percent"),
        (text("name,value,unit\ncrc,50,per 1000"), True, "must be %"),
        (text("name,value,SE (%)\na,200,5"), False, "share of the value"),
        (text("name,value,stderr,Std. Error\na,1,1,2"), False, "two columns named 'se'"),
        (text("name,value,age,age_to\ncrc,1,60,64"), True, "disagrees"),
        (text("name,value,source\na,1,x\na,2,y"), False, "repeats a"),
    ],
)
def test_targets_that_could_be_misread_are_refused(file, is_bundled, message):
    with pytest.raises(InputError, match=message):
        read_targets(file, is_bundled)


def test_unused_columns_are_named_in_python_and_on_the_command_line(tmp_path):
    (tmp_path / "t.csv").write_text("name,value,se,n,source\na,1,0.1,5000,x\n")
    with pytest.warns(InputWarning, match="t.csv: Not used: n and source"):
        Study(model={"tables": []}, targets=tmp_path / "t.csv")
    study = tmp_path / "study.toml"
    study.write_text('targets = "t.csv"\n[model]\ntables = []\n[bounds]\nx = [0, 1]')
    with warnings.catch_warnings(action="default"):
        result = CliRunner().invoke(app, ["design", str(study), "--out", str(tmp_path / "d.csv")])
    assert f"Note: {tmp_path / 't.csv'}: Not used: n and source." in result.stderr


def test_a_study_file_is_utf8(tmp_path):
    (path := tmp_path / "s.toml").write_text('name = "≥ é"', encoding="utf-8-sig")
    assert Study.from_toml(path).name == "≥ é"
    path.write_text('name = "é"', encoding="cp1252")
    with pytest.raises(InputError, match="is not UTF-8"):
        Study.from_toml(path)


def test_bounds_as_arrays_give_the_same_design():
    designs = [
        crcdash.design(
            Study(model={"tables": []}, bounds={f"p{i}": form([0, 1]) for i in range(40)})
        )
        for form in (tuple, np.array, pd.Series)
    ]
    assert len(designs[0]) == 800 + 200 + 4
    assert all(design.equals(designs[0]) for design in designs)


def own_study(**fields):
    return Study(model=own_models.linear, targets={"y0": 1}, **fields)


def test_a_run_keeps_to_a_priors_ends():
    for bounds in ({}, {"onset_max": (0.01, 0.04)}):
        plan = plan_study(Study(priors=FILES / "priors-lb-ub.csv", bounds=bounds))
        assert plan.study.bounds["onset_max"] == (0.02, 0.022)
    plan = plan_study(
        own_study(priors=FILES / "priors-imabc.csv", bounds=dict.fromkeys("abc", (0, 1)))
    )
    assert plan.study.bounds == {"a": (0.4, 0.8), "b": (0, 1), "c": 0.7}
    assert plan.study.priors["b"] == Prior(distribution="normal", mean=0.3, sd=0.05)
    assert plan_study(plan.study).study == plan.study
    one_end = plan_study(Study(priors={"Onset max": {"min": 0.02}})).study
    assert one_end.bounds["onset_max"] == (0.02, plan_study(Study()).study.bounds["onset_max"][1])


def test_priors_that_disagree_with_the_bounds_are_refused():
    with pytest.raises(InputError) as refusal:
        plan_study(Study(priors=FILES / "priors-outside-bounds.csv"))
    assert "lies outside the bounds" in refusal.value.problems["priors.onset_max"]
    assert "is fixed at" in refusal.value.problems["priors.female_onset"]
    for prior, bound, message in (
        ({"min": 0, "max": 1}, 0.5, "is fixed at 0.5"),
        ({"distribution": "fixed", "mean": 0.7}, 0.5, "is fixed at 0.5"),
        ({"distribution": "fixed", "mean": 7}, (0, 1), "is fixed outside"),
        ({"min": 0.99, "max": 50}, (0, 1), "over 99%"),
        ({"mean": 0.5, "sd": 0.1}, (0, 1), "takes min and max"),
    ):
        with pytest.raises(InputError, match=message):
            plan_study(own_study(priors={"a": prior}, bounds={"a": bound, "b": (0, 1)}))
    with pytest.raises(InputError, match=r"column floor: .*prior's end"):
        read_priors(text("name,distribution,floor,max\na,uniform,0.2,1"))


def published(sex, years=(2020,)):
    """As the Human Mortality Database lays it out."""
    rows = [
        f"  {year} {age:>9}{'+' if age == 100 else ' '}  {-np.log1p(-q):.9f}  {q:.6f}  999  99"
        for year in years
        for age, q in zip(AGES, CHANCES[sex] * (1 if year == 2020 else 2), strict=True)
    ]
    title = f"Utopia, Life tables (period 1x1), {sex.title()}s\tLast modified: 01 Jan 2026; v6"
    return "\n".join([title, "", "  Year    Age     mx     qx    lx     Lx", *rows])


def test_life_tables_load_as_published(tmp_path):
    assert read_life_table(FILES / "life-table-lx-Lx.csv").male[:3] == (0.00056, 0.00056, 0.00057)
    for number, sex in enumerate(CHANCES):
        (tmp_path / f"{number}.txt").write_text(published(sex, (2019, 2020)))
    files = [tmp_path / "1.txt", tmp_path / "0.txt"]
    with pytest.raises(InputError, match="has the years 2019 to 2020; say which"):
        Study(life_table=files)
    assert_is_our_life_table(Study(life_table={"file": files, "year": 2020}).life_table)
    (tmp_path / "s.toml").write_text('[life_table]\nmale = "0.txt"\nfemale = "1.txt"\nyear = 2020')
    assert_is_our_life_table(Study.from_toml(tmp_path / "s.toml").life_table)
    with pytest.raises(InputError, match="is given as the male table, but says female"):
        Study(life_table={"male": files[0], "female": files[1], "year": 2020})
    with pytest.raises(InputError, match="has no male table"):
        Study(life_table={"file": files[0], "year": 2020})
    with pytest.raises(InputError, match=r"life_table\.file: is not a known field"):
        Study.from_record({"life_table": {"file": [str(file) for file in files], "year": 2020}})


def test_a_life_table_may_have_spans_of_age_footnotes_and_commutation_columns():
    def table(sex):
        rows = [f"{age}–{age + 1},{q},9,4.5" for age, q in enumerate(CHANCES[sex][:100])]
        lines = [f"Life table for {sex}s", "Age (years),q(x),d(x),M(x)", *rows]
        return text("\n".join([*lines, "100 and over,1,9,4.5", "SOURCE: made up"]))

    assert_is_our_life_table(read_life_table([table("male"), table("female")]))


@pytest.mark.parametrize(
    ("name", "title", "headers"),
    [
        ("t.txt", "Utopia, Death rates (period 1x1)", ["Male", "Female"]),
        ("Mx_1x1.txt", "", ["Male", "Female"]),
        ("t.txt", "", ["mx_male", "Female (rate)"]),
    ],
)
def test_a_rate_is_never_taken_for_a_probability(name, title, headers):
    rates = pd.DataFrame(-np.log1p(-pd.DataFrame(CHANCES).to_numpy()), columns=headers)
    content = f"{title}\n{rates.to_csv(index_label='Age')}"
    assert_is_our_life_table(read_life_table(text(content, name)))
