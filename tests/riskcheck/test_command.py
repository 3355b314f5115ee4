import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import crcdash
from crcdash.cli import app
from crcdash.riskcheck.example import example_patients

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
