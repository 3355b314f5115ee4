"""The Python interface. The command line calls these same functions."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from crcdash.calibration.batches import first_design
from crcdash.calibration.plan import plan_study, read_plan
from crcdash.calibration.run_file import RUN_FILE, read_run
from crcdash.compute.jobs import WorkersLostError
from crcdash.compute.workers import workers_for
from crcdash.errors import InputError, RunFailedError
from crcdash.io.tables import mention
from crcdash.models.colorectal.life_table import read_life_table
from crcdash.models.colorectal.simulation import Simulation, simulate_table
from crcdash.models.colorectal.targets import age_band
from crcdash.models.external.tables.runs import RunTables
from crcdash.progress_bar import progress_bar
from crcdash.reporting.exports import check_output_folder, export_run
from crcdash.results import Calibration
from crcdash.service.execution import execute, new_owner
from crcdash.service.store import RunStore
from crcdash.study.fields import plain_errors
from crcdash.study.parameter_sets import SetsSource
from crcdash.study.study import Study

AnyPath = str | PathLike[str]


def simulate(
    params: SetsSource = None,
    *,
    engine: str = "micro",
    cohort: int = 100_000,
    sex: str = "male",
    ages: tuple[int, int] | str = (55, 79),
    seed: int = 1,
    life_table: AnyPath | Sequence[AnyPath] | Mapping[str, Any] | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run the colorectal model.

    Args:
        params: A DataFrame or a table's path, with a row for each set and a column for each
            parameter; or a dict. Absent parameters take their defaults.
        engine: "micro" samples people; "exact" gives the expectation, with no noise.
        cohort: People born, for the microsimulation.
        sex: "male" or "female".
        ages: The first and last age counted, from 0 to 99.
        seed: The same seed gives the same result, on any number of threads.
        life_table: Deaths from other causes, to replace the US ones, given as in a `Study`.
        progress: Whether to show a progress bar.

    Returns:
        The columns of `params`, then `early_adenoma`, `advanced_adenoma` and `crc` in percent.

    Raises:
        InputError: Before any work starts, if anything given is wrong.
    """
    with plain_errors():
        given = {"engine": engine, "cohort": cohort, "sex": sex, "seed": seed} | age_band(ages)
        deaths = life_table and read_life_table(life_table)
        simulation = Simulation.model_validate(given | {"life_table": deaths})
    with progress_bar(progress) as sink:
        return simulate_table(params, simulation, sink)


def calibrate(
    study: Study | AnyPath | Callable[..., Any] | None = None,
    *,
    bounds: Mapping[str, Any] | None = None,
    budget: int | None = None,
    preset: str | None = None,
    targets: Any = None,
    criterion: str | None = None,
    seed: int | None = None,
    posterior: bool | None = None,
    priors: Any = None,
    sensitivity: bool | None = None,
    scheduler: str | None = None,
    out: AnyPath | None = None,
    progress: bool = True,
) -> Calibration:
    """Calibrate a model. The run also appears in the dashboard's list.

    Args:
        study: A `Study`, a study file's path, or your own model as a function
            `simulate(params: dict, seed: int) -> dict`. The default is the bundled model, with the
            paper's targets and bounds.
        budget: The most simulations to spend.
        bounds, preset, targets, criterion, seed, posterior, priors, sensitivity: Each replaces
            the study's own.
        scheduler: A Dask scheduler's address. Without one, the work runs on threads.
        out: A folder for the result's files.
        progress: Whether to show a progress bar.

    Returns:
        The finished run. Finding no fit is a result: its `fits` is then empty.

    Raises:
        InputError: Before any work starts, if anything given is wrong.
        RunFailedError: If the run cannot go on.
    """
    given = {
        "preset": preset,
        "targets": targets,
        "criterion": criterion,
        "seed": seed,
        "bounds": bounds,
        "posterior": posterior,
        "priors": priors,
        "sensitivity": sensitivity,
    }
    changes = {field: value for field, value in given.items() if value is not None}
    if isinstance(study, str | PathLike):
        plan = read_plan(Path(study), budget, **changes)
    elif callable(study):
        plan = plan_study(Study(model=study, **changes).with_budget(budget))
    else:
        plan = plan_study((study or Study()).changed(**changes).with_budget(budget))
    if isinstance(plan.simulator, RunTables):
        for source, notes in plan.simulator.notes.items():
            mention(source, notes)
    if out is not None:
        check_output_folder(Path(out), plan.study)
    store, owner = RunStore(), new_owner()
    with workers_for(scheduler) as workers, progress_bar(progress) as sink:
        run_id = store.add(plan.study, owner, started_by="the command line or Python")
        try:
            result = Calibration.of(execute(store, run_id, owner, workers, sink, plan))
        except WorkersLostError as error:
            store.end(run_id, owner, "failed", str(error))
            raise RunFailedError(f"{error} Run it again to carry on.") from error
    if out is not None:
        export_run(result, Path(out))
    return result


def design(study: Study | AnyPath) -> pd.DataFrame:
    """The first sets to simulate, for a model that runs elsewhere.

    Args:
        study: A `Study` or a study file's path, with bounds for each parameter.

    Returns:
        A row for each simulation, with its batch, `run`, `seed` and a column for each parameter.
    """
    return first_design(study if isinstance(study, Study) else Study.from_toml(study))


def load_run(run: AnyPath) -> Calibration:
    """Open a finished run.

    Args:
        run: A folder that `calibrate` wrote, a `run.npz`, or the id in a dashboard address.

    Returns:
        The run, as `calibrate` returned it.

    Raises:
        InputError: If there is no such run, or its file is damaged or from a newer crcdash.
    """
    path = Path(run)
    if not path.exists():
        store = RunStore()
        entry = store.entry(str(run))
        if entry is None or entry.status != "done":
            raise InputError({str(run): "is neither a folder of results nor a finished run's id"})
        return Calibration.of(entry.applied_to(read_run(store.result_path(entry.id))))
    return Calibration.of(read_run(path / RUN_FILE if path.is_dir() else path))
