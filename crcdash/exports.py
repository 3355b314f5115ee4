"""The files that a run can be taken away as."""

import json
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import pandas as pd

from crcdash.errors import InputError
from crcdash.figures.report import report_html
from crcdash.runs.insight import insight_of
from crcdash.runs.run import Run
from crcdash.runs.run_file import RUN_FILE, write_run
from crcdash.runs.summary import summarise
from crcdash.study.study import Study
from crcdash.tables import check_output_file, to_csv

RUN_AGAIN = "crcdash calibrate study.toml --out results"

_ALWAYS: dict[str, Callable[[Run], str]] = {
    "report.html": report_html,
    "fits.csv": lambda run: to_csv(run.fits),
    "front.csv": lambda run: to_csv(run.front),
    "study.toml": lambda run: f"# To run this again: {RUN_AGAIN}\n\n{run.study.to_toml()}",
    "summary.json": lambda run: json.dumps(summarise(run), indent=2) + "\n",
}
_TABLES_IF_ANY: dict[str, tuple[Callable[[Run], object], Callable[[Run], pd.DataFrame]]] = {
    "next_batch.csv": (lambda run: len(run.next_batch), lambda run: run.next_batch),
    "failures.csv": (lambda run: len(run.failures), lambda run: run.failures),
    "posterior.csv": (lambda run: run.sampling, lambda run: run.posterior),
    "sensitivity.csv": (
        lambda run: run.study.wants_sensitivity,
        lambda run: insight_of(run).sensitivity,
    ),
    "further-targets.csv": (
        lambda run: run.is_bundled and run.sampling,
        lambda run: insight_of(run).further_targets,
    ),
}
"""Whether a run has each, and how to make it."""


def text_files(run: Run) -> dict[str, Callable[[], str]]:
    """Those that this run has."""

    def as_text(table_of: Callable[[Run], pd.DataFrame]) -> str:
        return to_csv(table_of(run))

    return {name: partial(text_of, run) for name, text_of in _ALWAYS.items()} | {
        name: partial(as_text, table_of)
        for name, (has, table_of) in _TABLES_IF_ANY.items()
        if has(run)
    }


def check_output_folder(folder: Path, study: Study) -> None:
    """Refuse a folder that cannot be written, or in which a user's own file would be replaced."""
    check_output_file(folder / RUN_FILE)
    model = study.model
    if model and (folder / "next_batch.csv").resolve() in [
        model.path(t).resolve() for t in model.tables or ()
    ]:
        raise InputError(
            {
                str(
                    folder
                ): "holds a next_batch.csv that is one of the study's tables; choose another folder"
            }
        )
    in_the_way = [
        name for name in (*_ALWAYS, *_TABLES_IF_ANY, RUN_FILE) if (folder / name).exists()
    ]
    if in_the_way and RUN_FILE not in in_the_way:
        problem = f"holds a {in_the_way[0]} that would be replaced; choose another folder"
        raise InputError({str(folder): problem})


def export_run(run: Run, folder: Path) -> None:
    check_output_folder(folder, run.study)
    folder.mkdir(parents=True, exist_ok=True)
    _keep_last_batch(folder, files := text_files(run))
    write_run(run, folder / RUN_FILE)
    for name in _TABLES_IF_ANY.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)  # an earlier run's
    for name, text in files.items():
        (folder / name).write_text(text(), encoding="utf-8", newline="")


def _keep_last_batch(folder: Path, files: dict[str, Callable[[], str]]) -> None:
    """It may be the only record of what was simulated, or have had the results typed into it."""
    last = folder / "next_batch.csv"
    if last.exists() and (
        last.name not in files or last.read_bytes() != files[last.name]().encode()
    ):
        names = (folder / f"batch_{number}.csv" for number in count(1))
        last.rename(next(name for name in names if not name.exists()))
