"""The simulations that Optuna needs for verified sets of the microsimulation, as a black box."""

import json
from dataclasses import dataclass

import numpy as np

from benchmarks.peers.environments import running
from crcdash.arrays import Floats, row_streams
from crcdash.inference.limits import RepeatedSets
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.models.colorectal.simulator import ColorectalSimulator
from crcdash.models.colorectal.targets import DEFAULT_TARGETS
from crcdash.models.simulator import ModelInstance
from crcdash.optimize.diversity import distinct
from crcdash.study.parameters import default_box, own_parameter

MODEL = ColorectalSimulator(PARAMETERS, DEFAULT_TARGETS, 25_000)
VALUES = np.array([target.value for target in DEFAULT_TARGETS])
TOLERANCE = 0.05
LOW, HIGH = (1 - TOLERANCE) * VALUES, (1 + TOLERANCE) * VALUES
_BOUNDS = default_box([own_parameter(p.name, *p.default_bounds) for p in PARAMETERS])
_MAX_RUNS = 24


def are_inside(outputs: Floats) -> np.ndarray:
    return np.asarray(((outputs >= LOW) & (outputs <= HIGH)).all(axis=-1))


@dataclass(frozen=True)
class Search:
    simulations: int
    verified: int
    spread: float


def spread_of(sets: Floats) -> float:
    """The median parameter's standard deviation, against that of an even spread."""
    return float(np.median(default_box(PARAMETERS).to_unit(sets).std(axis=0)) * 12**0.5)


class _Judge:
    """Repeats a set whose first run was inside the limits, until crcdash's own test decides."""

    def __init__(self, seed: int) -> None:
        self.spent, self._seed = 0, seed
        self._sets: list[Floats] = []
        self._runs: list[Floats] = []

    def simulate(self, values: Floats) -> Floats:
        self.spent += 1
        return MODEL.simulate(values[None], row_streams([self._seed, self.spent], 1))[0]

    def settle(self, values: Floats, first: Floats) -> None:
        sets = np.vstack([self.fits, values])
        if len(sets) - 1 not in distinct(ModelInstance((), ()).traits(sets, _BOUNDS)):
            return
        self._sets.append(values)
        self._runs.append(first[None])
        while len(self._runs[-1]) < _MAX_RUNS:
            self._runs[-1] = np.vstack([self._runs[-1], self.simulate(values)])
            now = self._repeated
            if now.verified(LOW, HIGH)[-1] or not now.are_promising(LOW, HIGH)[-1]:
                return

    @property
    def _repeated(self) -> RepeatedSets:
        means = np.array([runs.mean(axis=0) for runs in self._runs])
        variances = np.array([runs.var(axis=0, ddof=1) for runs in self._runs])
        counts = np.array(list(map(len, self._runs)))
        return RepeatedSets(counts, means, variances, means, np.full_like(means, np.inf))

    @property
    def fits(self) -> Floats:
        sets = np.reshape(self._sets, (-1, len(PARAMETERS)))
        return sets[self._repeated.verified(LOW, HIGH)] if len(sets) else sets


def optuna(sampler: str, seed: int, wanted: int, most: int, in_logs: bool) -> Search:
    """`in_logs` has it search the parameters' logarithms, a hint that crcdash is not given."""
    judge, box = _Judge(seed), default_box(PARAMETERS) if in_logs else _BOUNDS
    with running("optuna", seed=seed, size=len(PARAMETERS), sampler=sampler) as process:
        for line in process.stdout or ():
            [values] = box.from_unit(np.array([json.loads(line)]))
            outputs = judge.simulate(values)
            if are_inside(outputs):
                judge.settle(values, outputs)
            if len(judge.fits) >= wanted or judge.spent >= most:
                return Search(judge.spent, len(judge.fits), spread_of(judge.fits))
            misfits = (outputs / VALUES - 1) / TOLERANCE
            print(json.dumps(misfits.tolist()), file=process.stdin, flush=True)
    raise RuntimeError(f"Optuna failed after {judge.spent} simulations")
