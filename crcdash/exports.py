"""The files that a run can be taken away as."""

import json
from collections.abc import Callable
from pathlib import Path

from crcdash.errors import InputError
from crcdash.figures.report import report_html
from crcdash.runs.run import Run
from crcdash.runs.run_file import RUN_FILE, write_run
from crcdash.runs.summary import summarise
from crcdash.tables import check_output_file, to_csv

RUN_AGAIN = "crcdash calibrate study.toml --out results"

TEXT_FILES: dict[str, Callable[[Run], str]] = {
    "report.html": report_html,
    "fits.csv": lambda run: to_csv(run.fits),
    "front.csv": lambda run: to_csv(run.front),
    "study.toml": lambda run: f"# To run this again: {RUN_AGAIN}\n\n{run.study.to_toml()}",
    "summary.json": lambda run: json.dumps(summarise(run), indent=2) + "\n",
}


def check_output_folder(folder: Path) -> None:
    """Refuse a folder that cannot be written, or in which a user's own file would be replaced."""
    check_output_file(folder / RUN_FILE)
    in_the_way = [name for name in (*TEXT_FILES, RUN_FILE) if (folder / name).exists()]
    if in_the_way and RUN_FILE not in in_the_way:
        problem = f"holds a {in_the_way[0]} that would be replaced; choose another folder"
        raise InputError({str(folder): problem})


def export_run(run: Run, folder: Path) -> None:
    check_output_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_run(run, folder / RUN_FILE)
    for name, text_of in TEXT_FILES.items():
        (folder / name).write_text(text_of(run), encoding="utf-8", newline="")
