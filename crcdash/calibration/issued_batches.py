"""The batches that earlier runs in this home asked for."""

import zipfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from crcdash.calibration.run_file import RUN_FILE, read_run
from crcdash.compute.home import home_folder
from crcdash.errors import InputError
from crcdash.io.headers import column_name
from crcdash.models.external.tables.batches import Batch, same_sets
from crcdash.models.external.tables.columns import BATCH


def issued_batches(parameters: Sequence[str]) -> list[Batch]:
    """Those for a model with just these parameters."""
    names, batches = [column_name(name) for name in parameters], []
    for path in sorted(home_folder().glob(f"runs/*/{RUN_FILE}")):
        asked, run_before = _batch_in(path)
        if set(run_before) == set(names):
            sets, run_ids = asked[names].to_numpy(), asked["run"].to_numpy(float)
            batches.append(Batch(asked[BATCH].max(), sets, run_ids, run_before[names].to_numpy()))
    return batches


@lru_cache(2_000)
def _batch_in(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A run's next batch, and those of its sets that the run's tables already held."""
    try:
        with zipfile.ZipFile(path) as archive:
            has_batch = "next_batch.0.npy" in archive.namelist()
        run = read_run(path) if has_batch else None
    except (OSError, zipfile.BadZipFile, InputError):
        run = None
    if run is None or run.next_batch.empty:
        return pd.DataFrame(), pd.DataFrame()
    asked = run.next_batch[run.parameter_names]
    simulated = run.sets[run.sets[run.columns("simulated")].notna().any(axis=1)]
    is_old = same_sets(asked.to_numpy(), simulated[run.parameter_names].to_numpy()) >= 0
    return run.next_batch.rename(columns=column_name), asked[is_old].rename(columns=column_name)
