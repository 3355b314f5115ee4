"""The files that a risk check can be taken away as."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from crcdash.io.tables import to_csv
from crcdash.risk import frames
from crcdash.risk.check import Check, ModelCheck
from crcdash.risk.corrections import Method
from crcdash.risk.figures.report import report_html
from crcdash.risk.summary import summarise


@dataclass(frozen=True)
class Export:
    check: Check
    threshold: float | None = None
    method: Method | None = None

    def stacked(self, frame_of: Callable[[ModelCheck], pd.DataFrame]) -> str:
        """Every model's rows in one CSV."""
        parts = {name: frame_of(model) for name, model in self.check.models.items()}
        frame = pd.concat(parts, names=["model"])
        return to_csv(frame.reset_index([name for name in frame.index.names if name]))

    def contents(self) -> Iterator[tuple[str, bytes]]:
        for name, text_of in FILES.items():
            yield name, text_of(self).encode()


def summary_json(check: Check) -> str:
    """One object, or a list of them for several models."""
    summaries = [summarise(model) for model in check.models.values()]
    content = summaries if len(summaries) > 1 else summaries[0]
    return json.dumps(content, indent=2, default=str) + "\n"


FILES: dict[str, Callable[[Export], str]] = {
    "report.html": lambda e: report_html(e.check, e.check.threshold(e.threshold), e.method),
    "assessment.json": lambda e: summary_json(e.check),
    "statistics.csv": lambda e: e.stacked(frames.statistics_frame),
    "subgroups.csv": lambda e: e.stacked(frames.subgroups_frame),
    "recalibration.csv": lambda e: e.stacked(frames.recalibration_frame),
    "coefficients.csv": lambda e: e.stacked(frames.coefficients_frame),
    "reclassification.csv": lambda e: e.stacked(
        lambda model: frames.reclassification_frame(model, e.check.threshold(e.threshold))
    ),
    "corrected.csv": lambda e: to_csv(frames.corrected_frame(e.check, e.threshold).reset_index()),
}
