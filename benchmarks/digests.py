"""A digest of every number in five small seeded runs, to show that a refactoring changed none.

    python -m benchmarks.digests

Run it before and after, on one machine: another processor may round differently.
"""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

import crcdash
from crcdash import Calibration, Study
from crcdash.fingerprint import fingerprint
from tests import own_models
from tests.studies import OWN, small_study

_COMMAND = """import json, sys
p = json.load(sys.stdin)["params"]
print(json.dumps({"y": p["a"] ** 2 + p["b"], "z": p["a"] - p["b"]}))"""


def _studies(folder: Path) -> dict[str, Study]:
    prevalences = {"early_adenoma": 28, "advanced_adenoma": 7.5, "crc": 0.7}
    registry = [{"name": n, "value": v, "se": v / 10} for n, v in prevalences.items()]
    counts = [{"name": n, "value": v, "se": 3} for n, v in (("ill_1", 82), ("ill_3", 55))]
    decay = {"bounds": {"start": (50, 200), "rate": (0.05, 0.5)}, "targets": counts}
    runs = crcdash.design(Study(model={"tables": []}, **decay))
    outputs = [own_models.decay(row, row["seed"]) for row in runs.to_dict("records")]
    runs.join(pd.DataFrame(outputs)[["ill_1", "ill_3"]]).to_csv(folder / "runs.csv", index=False)
    drawn = {"posterior": True, "settings": OWN | {"draws": 300}}
    return {
        "exact": small_study({"draws": 300}, criterion="both", targets=registry, posterior=True),
        "micro": small_study({"engine": "micro", "fits": 5, "budget": 1000}, targets=registry),
        "function": Study(model=own_models.decay, **decay, **drawn),
        "command": Study(
            model={"command": [sys.executable, "-S", "-c", _COMMAND], "folder": folder},
            bounds={"a": (0, 1), "b": (0, 1)},
            targets={"y": 0.75, "z": 0.1},
            settings=OWN,
        ),
        "tables": Study(model={"tables": ["runs.csv"], "folder": folder}, **decay, **drawn),
    }


def digest(run: Calibration) -> str:
    tables = run.sets, run.convergence, run.history, run.next_batch, run.sobol
    numbers = [table.select_dtypes("number").to_numpy(float).copy() for table in tables]
    return fingerprint(numbers, run.verification.model_dump(mode="json"))[:16]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
        os.environ["CRCDASH_HOME"] = home
        for name, study in _studies(Path(folder)).items():
            print(name, digest(crcdash.calibrate(study, progress=False)), flush=True)
