"""Features at a usual size and at ten times that, through Python, the command line and the page."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

import crcdash
from benchmarks.harness import (
    CRCDASH,
    Row,
    design,
    empty_home,
    thirty_targets,
    timed,
    whole_process,
)
from benchmarks.page import open_run, view_changes
from crcdash import Study
from crcdash.calibration.warm_up import warm_up
from crcdash.models.colorectal.parameters import PARAMETERS
from tests.web.server import Server

_MODEL = """
import math

def simulate(params, seed):
    x = list(enumerate(params.values()))
    return {f"y{k}": sum(math.sin(v + i * k) / (1 + i % 7) for i, v in x) for k in range(1, 5)}
"""


def rows() -> Iterator[Row]:
    for what, command, goal in (
        ("crcdash --help", [*CRCDASH, "--help"], 0.3),
        ("import crcdash", [sys.executable, "-c", "import crcdash"], 0.5),
    ):
        seconds, _ = timed(partial(subprocess.run, command, capture_output=True, check=True), 5)
        yield Row(what, f"{seconds:.2f} s", f"{goal} s", seconds <= goal)
    warm_up()
    with empty_home() as folder, sync_playwright() as playwright:
        yield from _tables(folder)
        runs = {}
        for what, study in _studies(folder).items():
            study = study.changed(sensitivity=True)  # as on the page
            (folder / "study.toml").write_text(study.to_toml())
            cold, runs[what] = timed(partial(crcdash.calibrate, study, progress=False))
            warm, _ = whole_process("calibrate study.toml --out results", folder)
            yield Row(
                what, f"{cold:.1f} s in Python; again by command, with its files, {warm:.1f} s"
            )
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with Server(folder / "home") as server:
            for what, run in runs.items():
                yield _views(page, server.url, what, run)


def _tables(folder: Path) -> Iterator[Row]:
    for count in (2_000, 20_000):
        sets = pd.DataFrame(design(count, seed=count)[1], columns=[p.name for p in PARAMETERS])
        sets.to_csv(folder / "sets.csv", index=False)
        python, _ = timed(partial(crcdash.simulate, sets, engine="exact", progress=False))
        command, _ = whole_process(
            "simulate --params sets.csv --engine exact --out simulated.csv", folder
        )
        yield Row(
            f"simulate, {count:,} sets exactly",
            f"{python:.2f} s in Python, {command:.1f} s by command",
        )


def _studies(folder: Path) -> dict[str, Study]:
    (folder / "waves.py").write_text(_MODEL)
    scope: dict = {}
    exec(_MODEL, scope)

    def waves(parameters: int, **fields: object) -> Study:
        bounds = {f"x{i}": (0, 1) for i in range(parameters)}
        values = scope["simulate"](dict.fromkeys(bounds, 0.4), 0)
        targets = [{"name": name, "value": value, "se": 0.05} for name, value in values.items()]
        model = {"function": "waves.py:simulate", "folder": folder}
        return Study(**{"model": model, "bounds": bounds, "targets": targets} | fields)

    def tables(runs: int) -> Study:
        sets = pd.DataFrame(np.random.default_rng(runs).random((runs, 8))).add_prefix("x")
        outputs = pd.DataFrame([scope["simulate"](row, 0) for row in sets.to_dict("records")])
        sets.join(outputs).to_csv(folder / f"runs{runs}.csv", index=False)
        return waves(8, model={"tables": [f"runs{runs}.csv"], "folder": folder})

    thirty = thirty_targets(design(1, seed=77)[1][0])[1]
    return {
        "Bundled, 3 targets": Study(targets=thirty[::10]),
        "Bundled, 30 targets": Study(targets=thirty.assign(se=0.03 * thirty["value"])),
        "A function of 5 parameters": waves(5),
        "A function of 50 parameters": waves(50),
        "Tables of 600 runs": tables(600),
        "Tables of 6,000 runs": tables(6_000),
        "A posterior of 1,500 draws": waves(6, posterior=True),
        "A posterior of 15,000 draws": waves(6, posterior=True, settings={"draws": 15_000}),
    }


def _views(page: Page, url: str, what: str, run: crcdash.Calibration) -> Row:
    open_run(page, url, run)
    slowest = sorted(view_changes(page).items(), key=lambda item: -item[1][0])[:4]
    return Row(
        f"{what}: the slowest views",
        ", ".join(f"{tab} {seconds * 1e3:.0f} ms" for tab, (seconds, _) in slowest),
    )
