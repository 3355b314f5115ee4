"""The files that a run can be taken away as."""

import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from crcdash.calibration.run import Run
from crcdash.calibration.run_file import RUN_FILE, dump_run
from crcdash.calibration.uncertainty import analysis_of
from crcdash.io.output_folder import OutputFolder
from crcdash.io.tables import to_csv
from crcdash.models.external.study import ExternalStudy
from crcdash.reporting.report import report_html
from crcdash.reporting.summary import summarise
from crcdash.study.study import Study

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
        lambda run: analysis_of(run).sensitivity,
    ),
    "further-targets.csv": (
        lambda run: run.model.survey and run.sampling,
        lambda run: analysis_of(run).further_targets,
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
    _output_folder(folder, study).check()


def export_run(run: Run, folder: Path) -> None:
    _output_folder(folder, run.study).write(_contents(run))


def _output_folder(folder: Path, study: Study) -> OutputFolder:
    model = study.model if isinstance(study, ExternalStudy) else None
    return OutputFolder(
        folder,
        "calibrate",
        names=(RUN_FILE, *_ALWAYS, *_TABLES_IF_ANY),
        inputs=[model.path(n) for n in (*(model.tables or ()), *model.depends)] if model else (),
        # It may be the only record of what was simulated, or have had the results typed into it.
        archived={"next_batch.csv": "batch_{}.csv"},
    )


def _contents(run: Run) -> Iterator[tuple[str, bytes]]:
    archive = io.BytesIO()
    dump_run(run, archive)
    yield RUN_FILE, archive.getvalue()
    for name, text in text_files(run).items():
        yield name, text().encode()
