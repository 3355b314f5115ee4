"""A run's surrogates against its test design. It is worked out when first needed."""

from dataclasses import asdict, dataclass
from functools import lru_cache

import pandas as pd

from crcdash.calibration.run import Run
from crcdash.surrogates.diagnostics import diagnose


@dataclass(frozen=True)
class SurrogateDiagnostics:
    errors: pd.DataFrame
    """Standardised errors: a row for each test set, by `id`, and a column for each target."""
    summary: pd.DataFrame
    """A row for each `target`, with the fields of `Diagnostics`."""


@lru_cache(4)
def diagnostics_of(run: Run) -> SurrogateDiagnostics:
    test, surrogates = run.sets[run.sets["source"] == "test"], run.surrogates
    queries = surrogates.box.to_unit(test[run.parameter_names].to_numpy())
    errors, rows = {}, []
    for output, process, simulated in zip(
        run.outputs, surrogates.processes, run.values(test, "simulated").T, strict=True
    ):
        limits = run.verification.limits[output.key]
        errors[output.key], summary = diagnose(
            process, surrogates.training_inputs, queries, simulated, (limits.low, limits.high)
        )
        rows.append({"target": output.key} | asdict(summary))
    return SurrogateDiagnostics(pd.DataFrame(errors, test.index), pd.DataFrame(rows))
