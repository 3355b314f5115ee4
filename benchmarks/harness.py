"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil

from crcdash import Study
from crcdash.arrays import Floats
from crcdash.calibration.plan import plan_study
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.models.colorectal.simulator import ColorectalSimulator
from crcdash.models.colorectal.targets import OUTPUTS
from crcdash.study.targets import Target
from crcdash.surrogates.design import latin_hypercube

Value = TypeVar("Value")
CRCDASH = [sys.executable, "-m", "crcdash"]
SAMPLES = Path(__file__).parents[2] / "shared" / "samples"


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    goal: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "MISSED", None: ""}[
            None if self.met is None else bool(self.met)
        ]
        goal = f" (goal: {self.goal})" if self.goal else ""
        return f"{verdict:7}{self.what}: {self.measured}{goal}"


def timed(work: Callable[[], Value], repeats: int = 1) -> tuple[float, Value]:
    """The median time in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def design(sets: int, seed: int) -> tuple[Floats, Floats]:
    """A Latin hypercube over the default bounds: in the unit cube, and as parameter sets."""
    unit = latin_hypercube(sets, 19, np.random.default_rng(seed))
    return unit, plan_study(Study()).bounds.from_unit(unit)


def thirty_targets(hidden: Floats) -> tuple[ColorectalSimulator, pd.DataFrame]:
    """Three outputs, two sexes and five age bands, at a set's exact values."""
    targets = tuple(
        Target.model_validate(
            {"name": name, "value": 1, "sex": sex, "age_from": age, "age_to": age + 4}
        )
        for name, sex, age in product(OUTPUTS, ("male", "female"), range(55, 80, 5))
    )
    model = ColorectalSimulator(PARAMETERS, targets, 100)
    table = pd.DataFrame(map(dict, targets))[["name", "sex", "age_from", "age_to"]]
    return model, table.assign(value=model.expected(hidden[None])[0], unit="%")


@contextmanager
def empty_home() -> Iterator[Path]:
    """A scratch folder, with `CRCDASH_HOME` inside it."""
    with TemporaryDirectory() as folder, patch.dict(os.environ, CRCDASH_HOME=f"{folder}/home"):
        yield Path(folder)


def whole_process(arguments: str, folder: Path, **environment: str) -> tuple[float, float]:
    """The seconds and the peak gigabytes of one command."""
    start = time.perf_counter()
    process = psutil.Popen(
        [*CRCDASH, *arguments.split()],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    # Sampled, as the kernel's own figure would include this process's peak before the fork.
    peak = 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"crcdash {arguments} failed")
    return time.perf_counter() - start, peak / 1e9
