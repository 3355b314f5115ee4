"""Sobol indices and effect curves over the part of the priors where the model runs.

Unless that part is a box, the parameters are dependent within it, and SALib's estimators do not
hold. The indices keep their definitions, Var(E[y | x]) and E[Var(y | the others)] over Var(y),
and each conditional distribution is sampled by rejection.
"""

from collections.abc import Callable

import numpy as np

from crcdash.analysis.sensitivity import CURVE_BACKGROUNDS, CURVE_SHARES, Evaluate, Indices
from crcdash.arrays import Flags, Floats

Runs = Callable[[Floats], Flags]
"""Whether the model runs (points,), from each parameter's quantile (points, parameters)."""

# Enough for 99% of points where 1% of proposals run. The others stay as they were.
_MAX_PROPOSALS = 500
# They give the share of the priors that runs to within a percentage point.
_SURVEY_POINTS = 4096


def share_that_runs(runs: Runs, parameters: int) -> float:
    return float(runs(_sobol_points(parameters, _SURVEY_POINTS)).mean())


def sobol_indices(evaluate: Evaluate, runs: Runs, parameters: int, base_points: int) -> Indices:
    """It evaluates at most `base_points` × (2 `parameters` + 2) points."""
    # Where under an eighth of the priors runs, fewer points keep the cost of rejection down.
    base = _sobol_points(parameters, 8 * base_points)
    base = base[runs(base)][:base_points]
    every, alone = np.ones(parameters, bool), np.eye(parameters, dtype=bool)
    redrawn = [_redrawn(base, moved, runs) for moved in (every, *alone, *~alone)]
    outputs = evaluate(np.vstack([base, *redrawn])).reshape(1 + len(redrawn), len(base), -1)
    varies = np.ptp(outputs[0], axis=0) > 1e-12 * np.abs(outputs[0]).max(axis=0)
    scaled = (outputs - outputs[0].mean(axis=0)) / np.where(varies, outputs[0].std(axis=0), np.inf)
    at_base, all_moved = scaled[:2]
    one_moved, one_kept = np.split(scaled[2:], 2)

    def with_margin(terms: Floats) -> tuple[Floats, Floats]:
        index = terms.mean(axis=1)
        # The delta method, as the variance that divides the terms is an estimate too.
        deviation = (terms - index[:, None] * at_base**2).std(axis=1)
        return index, 1.96 * deviation / np.sqrt(len(base))

    # Saltelli's and Jansen's estimators, as in SALib.
    return Indices(
        *with_margin(at_base * (one_kept - all_moved)), *with_margin((at_base - one_moved) ** 2 / 2)
    )


def effect_curves(
    evaluate: Evaluate, runs: Runs, parameters: int, moved: int
) -> tuple[Floats, Floats]:
    """One parameter's quantiles, and the outputs (backgrounds, quantiles, outputs) for settings
    of the others that run there. They are NaN at a quantile where too few do."""
    survey = _sobol_points(parameters, _SURVEY_POINTS)
    ends = np.quantile(survey[runs(survey), moved], CURVE_SHARES[[0, -1]])
    shares = np.linspace(ends[0], ends[1], len(CURVE_SHARES))
    columns = []
    for share in shares:
        survey[:, moved] = share
        running = runs(survey)
        outputs = evaluate(survey[np.argsort(~running, kind="stable")[:CURVE_BACKGROUNDS]])
        columns.append(np.where(running.sum() >= CURVE_BACKGROUNDS, outputs, np.nan))
    return shares, np.stack(columns, axis=1)


def _sobol_points(parameters: int, count: int) -> Floats:
    from scipy.stats import qmc

    return qmc.Sobol(parameters, rng=1).random(count)


def _redrawn(base: Floats, moved: Flags, runs: Runs) -> Floats:
    """The points with some parameters drawn again until the model runs.

    Every call makes the same proposals, so that most of the noise cancels between calls.
    """
    points, pending, rng = base.copy(), np.arange(len(base)), np.random.default_rng(1)
    for _ in range(_MAX_PROPOSALS):
        proposals = np.where(moved, rng.random(base.shape)[pending], base[pending])
        accepted = runs(proposals)
        points[pending[accepted]] = proposals[accepted]
        pending = pending[~accepted]
        if not len(pending):
            break
    return points
