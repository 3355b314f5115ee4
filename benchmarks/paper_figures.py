"""Draw the figures of docs/paper.md from a run, and print its numbers. `make paper` runs this."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import crcdash
from crcdash.results import Calibration


def draw(run: Calibration, folder: Path) -> None:
    figures = {
        "surrogates": run.plot_surrogate_check(),
        "histograms": run.plot_histograms("front"),
        "front": run.plot_projections("sse"),
        "risk-factors": run.plot_risk_factors("front"),
        "convergence": run.plot_convergence(),
        "criteria": run.plot_comparison(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, figure in figures.items():
            page = browser.new_page(viewport={"width": 1100, "height": 1100})
            page.set_content(figure.to_html(config={"displayModeBar": False}))
            page.locator(".main-svg").first.screenshot(path=folder / f"{name}.png")


def describe(run: Calibration) -> None:
    medians = run.front.groupby("criterion")[run.parameter_names].median().T
    medians["default"] = [parameter.default for parameter in run.parameters]
    medians["fits"] = run.fits[run.parameter_names].median()
    tables = run.surrogate_forms, run.surrogate_errors, run.replications, run.comparison, medians
    for table in tables:
        print(table.to_string(float_format="{:.3g}".format), end="\n\n")
    print(run.summary["fronts"], run.summary["verdict"], sep="\n")


if __name__ == "__main__":
    results, pictures = sys.argv[1:]
    finished = crcdash.load_run(results)
    draw(finished, Path(pictures))
    describe(finished)
