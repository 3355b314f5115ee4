import re
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

import crcdash
from tests.studies import SMALL

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_notebook_runs_and_shows_tables_and_figures(tmp_path):
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    smaller = {"training_sets": 300, "cohort": 5_000, "population": 100, "generations": 20}
    shrink = f"from crcdash.study import settings as s\ns.PRESETS['quick'] = {smaller}"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(shrink))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    figures = [
        data["application/vnd.plotly.v1+json"]
        for data in shown
        if "application/vnd.plotly.v1+json" in data
    ]
    assert len(figures) == 4
    assert all(figure["config"]["showSendToCloud"] is False for figure in figures)
    assert any("simulated_crc" in data.get("text/html", "") for data in shown)


def test_the_example_study_has_fits():
    study = crcdash.Study.from_toml(EXAMPLES / "by-sex.toml").changed(settings=SMALL)
    assert len(crcdash.calibrate(study).fits) == SMALL["fits"]


def test_the_guide_to_your_own_model_runs_as_printed(tmp_path):
    guide = (EXAMPLES.parent / "docs" / "own-model.md").read_text()
    *files, command, script = re.findall(r"```\w+\n(.*?)```", guide, re.DOTALL)[:5]
    for name, text in zip(("sir.py", "targets.csv", "study.toml"), files, strict=True):
        assert text == (EXAMPLES / "sir" / name).read_text()
        (tmp_path / name).write_text(text)
    subprocess.run([sys.executable, "-m", *command.split()], cwd=tmp_path, check=True)
    run = crcdash.load_run(tmp_path / "results")
    assert len(run.fits) >= 5
    assert run.sampling.converged
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert "simulated_peak_day" in printed
