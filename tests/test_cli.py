import json
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

import crcdash
from crcdash.cli import app
from tests.studies import small_study


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda command: CliRunner().invoke(app, command, catch_exceptions=False)


def test_simulate_repeats_the_columns_and_adds_prevalences(run, tmp_path):
    (tmp_path / "p.csv").write_text("Set;Onset max\n007;0,02401\n=A1;0\n")
    assert (
        run(
            "simulate --params p.csv --engine exact --sex female --ages 60-64 --out o/r.csv"
        ).exit_code
        == 0
    )
    table = pd.read_csv("o/r.csv", dtype={"Set": str})
    assert list(table) == ["Set", "onset_max", "early_adenoma", "advanced_adenoma", "crc"]
    assert table["Set"].tolist() == ["007", "'=A1"]
    assert table["early_adenoma"].tolist() == pytest.approx([16.789, 0], abs=0.005)


def test_simulate_depends_on_the_seed_and_not_on_the_threads(monkeypatch):
    def simulated(threads, seed):
        monkeypatch.setenv("CRCDASH_WORKERS", str(threads))
        return crcdash.simulate({"onset_max": [0.02] * 40}, cohort=100_000, seed=seed)["crc"]

    assert simulated(1, 5).equals(simulated(3, 5))
    assert simulated(3, 6).nunique() == 40
    assert not simulated(3, 6).equals(simulated(3, 5))


def test_calibrate_writes_files_from_which_it_runs_again(run, tmp_path, store):
    (tmp_path / "s.toml").write_text(small_study().to_toml())
    (tmp_path / "t.csv").write_text("name,value\nearly_adenoma,20\nadvanced_adenoma,8\ncrc,1\n")
    done = run("calibrate s.toml --targets t.csv --criterion both --seed 4 --out first")
    assert done.exit_code == 0
    assert "when simulated" in done.stdout
    front = pd.read_csv("first/front.csv")
    targets = ["early_adenoma", "advanced_adenoma", "crc"]
    loaded = crcdash.load_run("first")
    by_target = [f"{kind}_{t}" for kind in ("predicted", "simulated", "objective") for t in targets]
    assert list(front) == ["criterion", "replication", *loaded.parameter_names, *by_target]
    pd.testing.assert_frame_equal(front, loaded.front.reset_index(drop=True), check_exact=True)

    fits = pd.read_csv("first/fits.csv")
    assert list(fits) == [*loaded.parameter_names, *by_target[3:6]]
    assert (fits["simulated_crc"] - 1).abs().max() <= 0.01
    assert f"{len(fits)} verified fits" in done.stdout

    summary = json.loads((tmp_path / "first/summary.json").read_text())
    assert (summary["study"]["seed"], summary["study"]["targets"][0]["value"]) == (4, 20)
    assert sum(f["points"] for f in summary["fronts"].values()) == len(front)
    assert store.entry(summary["id"]).status == "done"
    assert crcdash.load_run(summary["id"]).front.equals(loaded.front)

    assert (
        "2 replications for each criterion (search seed 4)"
        in (tmp_path / "first/report.html").read_text()
    )
    assert run("calibrate first/study.toml --out second").exit_code == 0
    assert (tmp_path / "second/front.csv").read_text() == (tmp_path / "first/front.csv").read_text()


@pytest.mark.parametrize(
    ("command", "file", "message"),
    [
        (
            "simulate --params f --out o",
            "onset_max,onset_slop\n0.02,0.1",
            "did you mean onset_slope",
        ),
        (
            "simulate --params f --out o",
            "onset_max,beta\n0.02,0.1",
            "column beta: is not a parameter",
        ),
        ("simulate --params f --out o", "onset_max\n0.02\n-1", "f, line 3, onset_max: must lie"),
        ("simulate --params f --out o", "id,onset_max\n1,", "f, line 2, onset_max: is empty"),
        ("simulate --params absent --out o", "", "absent: cannot be read"),
        ("simulate --ages 79-55 --out o", "", "must not be below"),
        ("simulate --ages 0-100 --out o", "", "from 0 to 99"),
        ("simulate --cohort 999999999999 --out o", "", "cohort: must be from 100"),
        ("simulate --engine fast --out o", "", "engine: must be 'exact' or 'micro'"),
        ("simulate --out f/o", "", "cannot be written"),
        (
            "calibrate f --out o",
            "[bounds]\nonset_max = [0.03, 0.02]",
            "f, bounds.onset_max: the lower",
        ),
        ("calibrate f --out o", "[bounds]\nbeta = [1, 2]", "f, bounds.beta: is not a parameter"),
        ("calibrate f --out o", "seed = ", "f: is not valid TOML"),
        ("calibrate --targets f --criterion poisson --out o", "name,value\ncrc,0", "Poisson"),
        ("calibrate --targets f --out o", "name,size\ncrc,1", "needs a column named 'value'"),
        ("calibrate --targets f --out o", "name,value,Who\ncrc,1,F", "Error: f, column Who"),
        ("calibrate --out f", "", "cannot be written"),
        ("serve --study f", "[bounds]\nbeta = [1, 2]", "f, bounds.beta"),
    ],
)
def test_bad_input_exits_with_2_before_any_work(run, tmp_path, store, command, file, message):
    (tmp_path / "f").write_text(file)
    refused = run(command)
    assert refused.exit_code == 2
    assert message in refused.stderr
    assert not (tmp_path / "o").exists()
    assert store.entries() == []


def test_calibrate_does_not_replace_a_users_own_file(run, tmp_path):
    (tmp_path / "study.toml").write_text("# my notes")
    assert run("calibrate study.toml --out .").exit_code == 2
    assert (tmp_path / "study.toml").read_text() == "# my notes"


def test_the_command_line_loads_no_numerical_library_until_it_is_needed():
    code = "import sys, crcdash.cli; print({'numpy', 'pandas', 'dash'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
