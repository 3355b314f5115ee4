"""How much of each output's variance is due to each parameter: Sobol's indices, from SALib."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats

Evaluate = Callable[[Floats], Floats]
"""Outputs (points, outputs), from each parameter's quantile (points, parameters)."""

_RESAMPLES = 50
CURVE_SHARES, CURVE_BACKGROUNDS = np.linspace(0.01, 0.99, 13), 64


@dataclass(frozen=True)
class Indices:
    """Each has shape (parameters, outputs). A margin is half of a 95% bootstrap interval."""

    first_order: Floats
    first_order_margin: Floats
    total: Floats
    total_margin: Floats


def sobol_indices(evaluate: Evaluate, parameters: int, base_points: int) -> Indices:
    """It evaluates `base_points` × (`parameters` + 2) points. A constant output gets zeros."""
    from SALib.analyze import sobol as analysis
    from SALib.sample import sobol as sampling

    problem = {
        "num_vars": parameters,
        "names": list(map(str, range(parameters))),
        "bounds": [[0, 1]] * parameters,
    }
    outputs = evaluate(sampling.sample(problem, base_points, calc_second_order=False, seed=1))
    found = np.zeros((4, parameters, outputs.shape[1]))
    for index, column in enumerate(outputs.T):
        if np.ptp(column) > 1e-12 * np.abs(column).max():
            result = analysis.analyze(
                problem,
                column / np.ptp(column),
                calc_second_order=False,
                num_resamples=_RESAMPLES,
                seed=1,
            )
            found[..., index] = [result[name] for name in ("S1", "S1_conf", "ST", "ST_conf")]
    return Indices(*found)


def effect_curves(evaluate: Evaluate, parameters: int, moved: int) -> tuple[Floats, Floats]:
    """One parameter's quantiles, and the outputs (backgrounds, quantiles, outputs) along them,
    for many settings of the others."""
    from scipy.stats import qmc

    shares = CURVE_SHARES
    points = (
        qmc.Sobol(parameters, rng=1).random(CURVE_BACKGROUNDS)[:, None].repeat(len(shares), axis=1)
    )
    points[..., moved] = shares
    return shares, evaluate(points.reshape(-1, parameters)).reshape(*points.shape[:2], -1)
