"""A run as one file: an npz archive of arrays and one JSON text. It holds data only."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from crcdash.arrays import Arrays
from crcdash.calibration.posterior_record import PosteriorRecord
from crcdash.calibration.run import Run
from crcdash.calibration.verification import Verification
from crcdash.compute.cache import DAMAGED_ARCHIVE, read_arrays
from crcdash.errors import InputError
from crcdash.io.atomic import atomic_write
from crcdash.study.objectives import Output
from crcdash.study.parameters import Box, Parameter
from crcdash.study.study import Study
from crcdash.surrogates.ensemble import Surrogates
from crcdash.surrogates.gaussian_process import GaussianProcess

FORMAT_VERSION = 3
RUN_FILE = "run.npz"
_TABLES = (
    "sets",
    "convergence",
    "history",
    "tuning",
    "comparison",
    "failures",
    "next_batch",
    "sobol",
    "flat_directions",
)


def dump_run(run: Run, file: IO[bytes]) -> None:
    tables = {name: getattr(run, name) for name in _TABLES}
    about = {
        "format": FORMAT_VERSION,
        "id": run.id,
        "note": run.note,
        "study": run.study.model_dump(mode="json"),
        "parameters": [asdict(parameter) for parameter in run.parameters],
        "outputs": [asdict(output) for output in run.outputs],
        "verification": run.verification.model_dump(mode="json"),
        "sampling": run.sampling and run.sampling.model_dump(mode="json"),
        "provenance": run.provenance,
        "tables": {name: list(table.columns) for name, table in tables.items()},
    }
    arrays: Arrays = {
        "about": np.array(json.dumps(about)),
        "design_bounds": np.array([run.surrogates.box.low, run.surrogates.box.high]),
        "training_inputs": run.surrogates.training_inputs,
    }
    processes = {f"surrogate{i}": process for i, process in enumerate(run.surrogates.processes)}
    for name, process in (processes | {"failure": run.surrogates.failure}).items():
        if process:
            arrays |= {f"{name}.{key}": value for key, value in process.to_arrays().items()}
    for name, table in tables.items():
        for number, (_, column) in enumerate(table.items()):
            is_text = pd.api.types.is_string_dtype(column)
            arrays[f"{name}.{number}"] = (
                np.array(column.tolist(), str) if is_text else column.to_numpy()
            )
    np.savez(file, allow_pickle=False, **arrays)


def write_run(run: Run, path: Path) -> None:
    with atomic_write(path) as file:
        dump_run(run, file)


def read_run(path: Path | IO[bytes]) -> Run:
    try:
        arrays = read_arrays(path)
        about = json.loads(arrays["about"].item())
        if about["format"] <= FORMAT_VERSION:
            return _run_from(_upgraded(about), arrays)
    except OSError as error:
        raise InputError({str(path): f"cannot be read: {error.strerror}"}) from None
    except (*DAMAGED_ARCHIVE, KeyError, TypeError) as error:
        raise InputError({str(path): "is damaged, or is not a crcdash run"}) from error
    raise InputError({str(path): "was stored by a newer crcdash; upgrade to open it"})


def _upgraded(about: dict) -> dict:
    if about["format"] == 1:
        # Each target was an objective of its own.
        about["outputs"] = [output | {"group": output["key"]} for output in about["outputs"]]
        about["provenance"]["intervals_were_widened"] = False
        about["sampling"] = None
    if about["format"] <= 2 and about["sampling"]:
        # Only an exact engine's draws had a check that could fail them.
        about["sampling"]["faults"] = [] if about["sampling"]["on"] == "exact" else ["unchecked"]
    return about


def _run_from(about: dict, arrays: Arrays) -> Run:
    def group(name: str) -> Arrays:
        prefix = f"{name}."
        return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

    tables = {
        name: pd.DataFrame({column: arrays[f"{name}.{i}"] for i, column in enumerate(columns)})
        for name, columns in about["tables"].items()
    }
    outputs = tuple(Output(**output) for output in about["outputs"])
    processes = (GaussianProcess.from_arrays(group(f"surrogate{i}")) for i in range(len(outputs)))
    parameters = tuple(
        Parameter(**given | {"default_bounds": tuple(given["default_bounds"])})
        for given in about["parameters"]
    )
    low, high = arrays["design_bounds"]
    return Run(
        id=about["id"],
        note=str(about["note"]),
        study=Study.from_record(about["study"]),
        parameters=parameters,
        outputs=outputs,
        surrogates=Surrogates(
            Box(low, high, np.array([parameter.log for parameter in parameters])),
            arrays["training_inputs"],
            tuple(processes),
            GaussianProcess.from_arrays(group("failure")) if group("failure") else None,
        ),
        verification=Verification(**about["verification"]),
        sampling=PosteriorRecord(**about["sampling"]) if about["sampling"] else None,
        provenance=about["provenance"],
        **tables | {"sets": tables["sets"].rename_axis("id")},
    )
