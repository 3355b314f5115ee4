"""The paper's whole study, from an empty cache. Its results are left in build/paper."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

import crcdash
from benchmarks.harness import Row, empty_home, timed, whole_process
from benchmarks.page import open_run, view_rows
from crcdash import Calibration
from crcdash.arrays import Floats
from crcdash.calibration.plan import plan_study
from crcdash.optimize.nsga2 import first_generation, next_generation
from crcdash.optimize.problem import CalibrationProblem
from crcdash.optimize.space import Space
from tests.stock import stock_mean
from tests.web.server import Server

_RESULTS = Path("build/paper").resolve()
_SLICE_GENERATIONS = 10


def rows() -> Iterator[Row]:
    with empty_home() as folder:
        seconds, gigabytes = whole_process(
            "calibrate --preset paper --criterion both --sensitivity --out out",
            folder,
            NUMBA_CACHE_DIR=str(folder / "compiled"),
        )
        run = crcdash.load_run(folder / "out")
        run.save(_RESULTS)
        stages = ", ".join(f"{k.lower()} {v:.0f} s" for k, v in run.provenance["seconds"].items())
        yield Row(
            "The paper's study, empty cache, nothing compiled",
            f"{seconds:.0f} s, {gigabytes:.2f} GB ({stages})",
            "600 s, 4 GB",
            seconds <= 600 and gigabytes <= 4,
        )
        yield from _against_stock_search(run)
        with sync_playwright() as playwright, Server(folder / "home") as server:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            open_run(page, server.url, run)
            page.wait_for_timeout(10_000)  # for the workers to start
            yield from view_rows(page, f"Paper's study ({len(run.front):,} front points)")


class _StockProblem(Problem):
    """The same surrogates and objectives, on scikit-learn's `predict`."""

    def __init__(self, run: Calibration) -> None:
        super().__init__(n_var=len(run.parameters), n_obj=len(run.outputs), xl=0, xu=1)
        outputs = run.values(run.sets[run.sets["source"] == "training"], "simulated")
        self.processes, self.targets = run.surrogates.processes, run.targets
        self.means = [
            stock_mean(process, run.surrogates.training_inputs, column)
            for process, column in zip(self.processes, outputs.T, strict=True)
        ]

    def _evaluate(self, x: Floats, out: dict, *_: object, **__: object) -> None:
        pairs = zip(self.processes, self.means, strict=True)
        predicted = np.column_stack([process.transform.inverse(mean(x)) for process, mean in pairs])
        out["F"] = (predicted - self.targets) ** 2


def _against_stock_search(run: Calibration) -> Iterator[Row]:
    plan, start = plan_study(run.study), run.surrogates.training_inputs
    problem = CalibrationProblem(
        Space(plan.bounds, run.surrogates, len(start)), run.objectives, "sse"
    )

    def search() -> None:
        state = first_generation(problem, start)
        for _ in range(_SLICE_GENERATIONS):
            state = next_generation(problem, state, [1])

    stock = _StockProblem(run)
    ours, _ = timed(search, repeats=3)
    peer, _ = timed(
        lambda: minimize(
            stock, NSGA2(len(start), sampling=start), ("n_gen", _SLICE_GENERATIONS + 1), seed=1
        )
    )
    ours, peer = (seconds / (_SLICE_GENERATIONS + 1) for seconds in (ours, peer))
    yield Row(
        f"A generation of its search, over the first {_SLICE_GENERATIONS}, on one core",
        f"{ours * 1e3:.0f} ms, {peer / ours:.0f}× scikit-learn with pymoo's {peer * 1e3:.0f} ms",
        "50×",
        peer / ours >= 50,
    )
    generations = run.replications["generations"]
    yield Row(
        "Generations",
        f"{generations.min()} to {generations.max()}, mean {generations.mean():.0f}; all 200 would "
        f"take the stock search {peer * 200 * len(generations) / 3600:.1f} core-hours",
    )
