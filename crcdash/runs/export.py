"""The files that `calibrate` writes."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from crcdash.errors import InputError
from crcdash.runs.run import VALUES, Run
from crcdash.runs.run_file import FORMAT_VERSION, RUN_FILE, write_run
from crcdash.runs.verdict import verdict_of
from crcdash.tables import check_output_file, to_csv

TEXT_FILES: dict[str, Callable[[Run], str]] = {
    "fits.csv": lambda run: to_csv(run.fits),
    "front.csv": lambda run: to_csv(run.front),
    "study.toml": lambda run: run.study.to_toml(),
    "summary.json": lambda run: json.dumps(summarise(run), indent=2) + "\n",
}


def summarise(run: Run) -> dict[str, Any]:
    """A run's main figures, as plain JSON values."""
    summary = {
        "format": FORMAT_VERSION,
        "id": run.id,
        "study": run.study.model_dump(mode="json"),
        "verdict": asdict(verdict_of(run)),
        "verified_fits": len(run.fits),
        "verification": run.verification.model_dump(mode="json"),
        "fronts": {
            criterion: {"points": len(run.fronts[criterion])}
            | {kind: asdict(run.closeness(criterion, kind)) for kind in VALUES}
            for criterion in run.study.criteria
        },
        "replications": run.replications.to_dict("records"),
        "criteria_compared": run.comparison.to_dict("records"),
        "surrogates": run.surrogate_forms.to_dict("records"),
        "surrogate_errors": run.surrogate_errors.to_dict("records"),
    }
    return _with_nulls(summary | run.provenance)


def _with_nulls(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nulls(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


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
