"""The calculations behind the lesson's steps. They are small, so that each answers at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from crcdash.analysis.errors import relative_errors
from crcdash.arrays import Floats
from crcdash.calibration.plan import plan_study
from crcdash.models.colorectal.model import CONFLICTING
from crcdash.models.colorectal.parameters import DEFAULTS, PARAMETERS
from crcdash.models.colorectal.simulator import ColorectalSimulator
from crcdash.models.colorectal.targets import DEFAULT_TARGETS
from crcdash.optimize.convergence import error_hypervolume
from crcdash.optimize.correction import correct
from crcdash.optimize.evaluators import SmoothEvaluator
from crcdash.optimize.nsga2 import Search, first_generation, next_generation
from crcdash.study.criteria import misfit
from crcdash.study.study import Study
from crcdash.surrogates.covariance import Correlation
from crcdash.surrogates.design import latin_hypercube
from crcdash.surrogates.fit import GPSpec, conditioned, fit_process, latent_deviation
from crcdash.surrogates.gaussian_process import GaussianProcess
from crcdash.surrogates.transforms import PercentLogit

_MODEL = ColorectalSimulator(PARAMETERS, DEFAULT_TARGETS, cohort=0)
_DEFAULT, CONFLICT = plan_study(Study()), plan_study(CONFLICTING)
_NOISELESS = PercentLogit(1e-6)

SLICED = next(parameter for parameter in PARAMETERS if parameter.name == "early_risk_slope")
SLICED_OUTPUT = 1
POSITIONS = np.linspace(0, 1, 101)
GENERATIONS = 30
REPLAYED_POPULATION = 80


def two_designs(points: int, seed: int) -> tuple[Floats, Floats]:
    """Independent random points, and a Latin hypercube, in the unit square."""
    rng = np.random.default_rng(seed)
    return rng.random((points, 2)), latin_hypercube(points, 2, rng)


def empty_slices(design: Floats) -> list[np.ndarray]:
    """For each axis, the equal slices that hold no point."""
    return [np.setdiff1d(range(len(design)), (axis * len(design)).astype(int)) for axis in design.T]


@dataclass(frozen=True)
class Slice:
    """One output along one parameter, at each of `POSITIONS`."""

    parameter: Floats
    truth: Floats
    mean: Floats
    low: Floats
    high: Floats
    most_uncertain: int


def learnt_slice(observed: Sequence[int]) -> Slice:
    """A Gaussian process that has seen the simulator at these positions. Its prior is fixed."""
    sets = np.tile(DEFAULTS, (len(POSITIONS), 1))
    column = PARAMETERS.index(SLICED)
    sets[:, column] = _DEFAULT.bounds.from_unit(POSITIONS[:, None])[:, column]
    truth = _MODEL.expected(sets)[:, SLICED_OUTPUT]
    prior = GaussianProcess(
        _NOISELESS, Correlation(), np.array([0.45]), 2.0, 1e-6, np.array([-2.5]), np.empty(0)
    )
    queries = POSITIONS[:, None]
    inputs, outputs = queries[list(observed)], truth[list(observed)]
    mean = conditioned(prior, inputs, outputs).latent_mean(queries, inputs)
    margin = 1.96 * latent_deviation(prior, inputs, outputs, queries)
    middle, low, high = map(_NOISELESS.inverse, (mean, mean - margin, mean + margin))
    return Slice(sets[:, column], truth, middle, low, high, int(margin.argmax()))


class _TwoConflictingTargets:
    """Early against advanced adenoma, on the exact engine."""

    targets = CONFLICT.objectives.targets[:2]

    def outputs(self, genes: Floats) -> Floats:
        return _MODEL.expected(CONFLICT.bounds.from_free(genes))[:, :2]

    def objectives(self, outputs: Floats) -> Floats:
        return misfit("sse", outputs, self.targets)

    def hypervolume(self, outputs: Floats) -> float:
        return error_hypervolume(relative_errors(outputs, self.targets))


@cache
def replay() -> list[Search]:
    problem, free = _TwoConflictingTargets(), len(CONFLICT.free_names)
    genes = latin_hypercube(REPLAYED_POPULATION, free, np.random.default_rng(1))
    searches = [first_generation(problem, genes)]
    for _ in range(GENERATIONS):
        searches.append(next_generation(problem, searches[-1], [1]))
    return searches


def misses_at(generation: int) -> Floats:
    """Each member's distance from the two targets, in percentage points: (members, 2)."""
    return np.abs(replay()[generation].outputs - _TwoConflictingTargets.targets)


def dominance(misses: Floats, chosen: int) -> tuple[np.ndarray, np.ndarray]:
    """Which members dominate the chosen one, and which it dominates."""
    no_worse = (misses <= misses[chosen]).all(axis=1)
    no_better = (misses >= misses[chosen]).all(axis=1)
    return no_worse & ~no_better, no_better & ~no_worse


@dataclass(frozen=True)
class Stage:
    sets: Floats
    outputs: Floats


@cache
def checked_fits() -> dict[str, Stage]:
    """Sets that small surrogates put on the targets: as predicted, simulated, and corrected."""
    box, region, rng = _DEFAULT.bounds, _DEFAULT.region, np.random.default_rng(2)
    inputs = latin_hypercube(300, len(PARAMETERS), rng)

    def simulate(genes: Floats) -> Floats:
        return _MODEL.expected(box.from_unit(genes))

    spec = GPSpec(PercentLogit(0.01))
    processes = [fit_process(inputs, column, spec) for column in simulate(inputs).T]

    def predict(genes: Floats) -> Floats:
        return np.column_stack([process.predict(genes, inputs) for process in processes])

    found = correct(SmoothEvaluator(predict), region, inputs[:40])
    promised = found.genes[found.was_judged]
    corrected = correct(SmoothEvaluator(simulate), region, promised)
    return {
        "predicted": Stage(box.from_unit(promised), predict(promised)),
        "simulated": Stage(box.from_unit(promised), simulate(promised)),
        "corrected": Stage(box.from_unit(corrected.genes), corrected.outputs),
    }
