"""What `calibrate` and `load_run` return."""

from os import PathLike
from pathlib import Path
from typing import Any, Self
from dataclasses import fields

from crcdash.runs.export import export_run, summarise
from crcdash.runs.run import Run


class Calibration(Run):
    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(**{field.name: getattr(run, field.name) for field in fields(Run)})

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return summarise(self)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files that `crcdash calibrate --out` writes."""
        export_run(self, Path(folder))
