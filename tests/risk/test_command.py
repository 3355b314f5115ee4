import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import crcdash
from crcdash.cli import app
from crcdash.risk.example import example_patients
from crcdash.risk.figures.comparing import model_sections
from tests.risk.cohorts import FILES, calibrated

RISKS = ["risk_simple", "risk_overfitted"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example_patients(600).to_csv("p.csv", index=False)
    return lambda options: CliRunner().invoke(app, f"assess p.csv --outcome died {options}")


def test_json_is_an_object_for_one_model_and_a_list_for_several(run):
    one = json.loads(run("--risk risk_simple --group hospital --json").stdout)
    both = json.loads(
        run("--risk risk_simple --risk risk_overfitted --group hospital --json").stdout
    )
    assert one == both[0] == crcdash.assess("p.csv", RISKS[0], "died", group="hospital").summary
    assert (one["file"], one["setting"], one["n"]) == ("p.csv", "external", 600)
    assert both[1]["against_first_model"]["brier"]["difference"] == pytest.approx(
        both[1]["brier"] - one["brier"]
    )


def test_the_verdict_leads_and_the_files_are_written(run, tmp_path):
    answer = run("--risk risk_overfitted --features age,operation --threshold 25% --out out")
    assert answer.stdout.startswith("Risks are ")
    assert "at 25%" in answer.stdout
    corrected = pd.read_csv("out/corrected.csv")
    assert corrected["patient_id"].tolist() == list(range(1, 601))
    assert "age" not in corrected
    assert pd.read_csv("out/reclassification.csv")["threshold"].unique() == [0.25]
    assert "Hosmer–Lemeshow C" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--risk risk_simpel", "did you mean risk_simple?"),
        ("--risk age", "--percent"),
        ("--risk risk_simple --threshold high", "threshold: 'high' is not a number"),
        ("--risk risk_simple --group patient_id", "limit of 200 categories"),
        ("--risk risk_simple --out .", "report.html: would be replaced"),
    ],
)
def test_bad_input_exits_with_2_and_the_remedy(run, tmp_path, options, message):
    (tmp_path / "report.html").write_text("mine")
    answer = run(options)
    assert (answer.exit_code, answer.stdout) == (2, "")
    assert message in answer.stderr


def test_every_figure_is_one_that_plotly_accepts():
    result = crcdash.assess(example_patients(600), RISKS, "died", features="all", group="hospital")
    second = result["risk_overfitted"]
    deciles = next(t for t in second.plot_calibration().data if t.name == "Deciles")
    assert list(deciles.y) == second.deciles["observed_rate"].tolist()
    assert list(result.plot_subgroups().data[0].x) == result.subgroups()["mean_risk"].tolist()
    assert result.plot_clusters(up="age").layout.yaxis.title.text == "age"
    names = {
        trace.name
        for figure in (result.plot_models(), result.plot_populations(), second.plot_recalibration())
        for trace in figure.data
    }
    assert names >= {*RISKS, "North", "Logistic"}


@pytest.mark.parametrize("scale", [["--percent"], ["--percent-column", "risk_new"]])
def test_two_models_are_checked_each_on_its_scale(tmp_path, scale):
    file = FILES / "patients-two-scales.csv"
    options = "--risk risk_old --risk risk_new --outcome mortality_30d --id male --out"
    answer = CliRunner().invoke(app, ["assess", str(file), *scale, *options.split(), str(tmp_path)])
    people = pd.read_csv(file)
    means = [each["mean_risk"] for each in json.loads((tmp_path / "assessment.json").read_text())]
    assert means == pytest.approx([people["risk_old"].mean(), people["risk_new"].mean() / 100])
    kept = ["encounter", "male"]
    assert pd.read_csv(tmp_path / "corrected.csv")[kept].equals(people[kept])
    for text in (answer.stdout, (tmp_path / "report.html").read_text("utf-8")):
        assert "Model: risk_new. Outcome: mortality_30d = 1." in text


def test_long_model_names_stay_distinct():
    stem, end = "predicted_risk_of_death_within_30_days", "validated_on_the_2024_cohort"
    names = [f"{stem}_v1", f"{stem}_v2", f"{stem}_lasso_{end}", f"{stem}_ridge_{end}"]
    people = calibrated(100, 0)
    people = people.assign(**{name: people["risk"] ** (at + 1) for at, name in enumerate(names)})
    result = crcdash.assess(people, names, "outcome")
    legend = [trace.name for trace in result.plot_models().data if trace.name][1:]
    for shown, word in zip(legend, ("v1", "v2", "lasso", "ridge"), strict=True):
        assert word in shown
        assert len(shown) <= 34
    forest = list(model_sections(result.check))[-1].figure
    assert forest["layout"]["yaxis"]["ticktext"] == legend
