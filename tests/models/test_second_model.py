"""A model that crcdash's own code has never heard of, through every interface."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w
from playwright.sync_api import expect

import crcdash
from crcdash import InputError, Study
from crcdash.study.registry import load_model
from tests.web.actions import tab, traces, upload
from tests.web.server import Server

PLUGIN = Path(__file__).parent / "plugin"
TARGETS = "Name,Day,Value,SE\nill,1,0.59265,0.01\nill,5,0.1785,0.01\n"


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.syspath_prepend(PLUGIN)
    monkeypatch.setenv("PYTHONPATH", str(PLUGIN), prepend=os.pathsep)
    yield load_model("decay")
    load_model.cache_clear()


def assert_near_the_truth(fits):
    assert len(fits) == 2
    np.testing.assert_allclose(fits[["start", "rate"]], [[0.8, 0.3]] * 2, rtol=0.16)


def test_it_is_unknown_until_it_is_installed():
    with pytest.raises(InputError, match="model decay: is not installed"):
        Study(model="decay")


@pytest.mark.parametrize("engine", ["exact", "micro"])
def test_from_python(installed, tmp_path, engine):
    study = installed.examples["flu"]
    study = study.changed(settings=dict(study.settings) | {"engine": engine, "patients": 50_000})
    crcdash.calibrate(study, out=tmp_path / "out", progress=False)
    run = crcdash.load_run(tmp_path / "out")
    assert (run.verification.engine, run.study.settings.patients) == (engine, 50_000)
    assert_near_the_truth(run.fits)
    [median] = [t for t in run.plot_figure("course", "fits").data if "median" in (t.name or "")]
    assert median.y[5] == pytest.approx(0.1785, abs=0.025)
    with pytest.raises(InputError, match="has no figure cancer; it has course"):
        run.plot_cancer()


def test_from_the_command_line(installed, tmp_path):
    (tmp_path / "targets.csv").write_text(TARGETS)
    settings = installed.examples["flu"].own_settings
    study = {"model": "decay", "targets": "targets.csv", "settings": settings}
    (tmp_path / "decay.toml").write_text(tomli_w.dumps(study))
    command = [sys.executable, "-m", "crcdash", "calibrate", "decay.toml", "--out", "out"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert_near_the_truth(pd.read_csv(tmp_path / "out" / "fits.csv"))
    assert 'id="course"' in (tmp_path / "out" / "report.html").read_text()


def test_from_the_page(installed, page, home):
    with Server(home) as server:
        page.goto(server.url)
        page.get_by_role("button", name="Flu").click()
        expect(page.locator("#parameter-rate")).to_contain_text("Recovery")
        page.get_by_role("button", name="Edit or upload").click()
        upload(page, "Upload CSV, TSV or xlsx", {"t.csv": TARGETS + "ill,3,0.32526,0.01\n"})
        expect(page.locator("#targets-preview")).to_contain_text("Still ill, day 3")
        page.get_by_role("button", name="Use these targets").click()
        page.get_by_text("More settings").click()
        expect(page.get_by_label("Patients")).to_have_attribute("placeholder", "10,000")
        expect(page.get_by_label("Still ill, day 3")).to_be_visible()
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.locator("#gap")).to_contain_text("2 verified fits", timeout=90_000)
        expect(page.locator(".tabs")).not_to_contain_text("Disease")
        tab(page, "Course")
        assert "Default" in {trace.get("name") for trace in traces(page, "course")}
        page.goto("about:blank")  # before its server goes


def test_few_modules_know_of_the_colorectal_model():
    package = Path(crcdash.__file__).parent
    words = re.compile(r"colorectal|\.colon\b|adenoma|cancer|life.table|risk.factor", re.IGNORECASE)
    own = re.compile(r"models/colorectal/|teaching/|lesson|playground")
    knowing = [
        name
        for path in package.rglob("*.py")
        if not own.search(name := path.relative_to(package).as_posix())
        and words.search(path.read_text(encoding="utf-8"))
    ]
    assert len(knowing) <= 6, knowing
