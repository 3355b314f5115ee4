"""Posteriors against closed forms and a long chain; Sobol indices; identifiability."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.linalg import subspace_angles
from scipy.stats import ks_2samp

import crcdash
from benchmarks.harness import Row, empty_home, thirty_targets, timed
from crcdash import Calibration, Study
from crcdash.analysis import identifiability
from crcdash.arrays import Floats
from crcdash.calibration.uncertainty import analysis_of
from crcdash.inference.diagnostics import effective_size
from crcdash.models.colorectal.parameters import DEFAULTS, PARAMETERS
from crcdash.models.colorectal.simulator import ColorectalSimulator
from crcdash.models.colorectal.targets import DEFAULT_TARGETS
from tests import posteriors

_MODEL = ColorectalSimulator(PARAMETERS, DEFAULT_TARGETS, 100)
_CHAINS, _STEPS = 8, 4_000
# Onset, early risk and advanced risk by their slopes: each raises its own output.
_SOLVED = np.array([1, 10, 12])
_NEWTON_STEPS = 14


def _calibrate(study: Study) -> tuple[float, Calibration]:
    return timed(lambda: crcdash.calibrate(study, progress=False))


def rows() -> Iterator[Row]:
    with empty_home():
        yield _linear()
        yield _two_modes()
        yield _ishigami()
        yield from _bundled()
        yield from _products()


def _size(run: Calibration) -> float:
    assert run.sampling
    return run.sampling.effective_size


def _linear() -> Row:
    _, run = _calibrate(posteriors.LINEAR)
    whitened = np.linalg.solve(
        np.linalg.cholesky(posteriors.LINEAR_COVARIANCE), (run.posterior - posteriors.LINEAR_MEAN).T
    )
    means = np.abs(whitened.mean(axis=1)).max() * math.sqrt(_size(run))
    covariances = (
        np.abs(np.cov(whitened) - np.eye(3)) / np.sqrt((1 + np.eye(3)) / _size(run))
    ).max()
    return Row(
        "Linear-Gaussian model",
        f"means within {means:.1f} and covariances within {covariances:.1f} Monte Carlo errors",
        "3",
        max(means, covariances) < 3,
    )


def _two_modes() -> Row:
    _, run = _calibrate(posteriors.TWO_MODES)
    # By quadrature: b is a shift of z, so it integrates out.
    grid = np.linspace(-1.5, 1.5, 300_001)
    weights = np.exp(-0.5 * ((grid**2 * np.where(grid < 0, 4, 1) - 1) / 0.1) ** 2)
    draws, errors, right = run.posterior["a"], [], weights[grid > 0].sum() / weights.sum()
    share = (draws > 0).mean()
    errors.append(abs(share - right) / math.sqrt(right * (1 - right) / _size(run)))
    for side in (-1, 1):
        own, density = draws[side * draws > 0], weights * (side * grid > 0)
        mean, size = np.average(grid, weights=density), _size(run) * len(own) / len(draws)
        variance = np.average((grid - mean) ** 2, weights=density)
        errors += [
            abs(own.mean() - mean) / math.sqrt(variance / size),
            abs(own.var() / variance - 1) / math.sqrt(2 / size),
        ]
    return Row(
        "Two modes",
        f"weight {share:.3f} against {right:.3f}; it and each mode's mean and variance are within "
        f"{max(errors):.1f} Monte Carlo errors",
        "3",
        max(errors) < 3,
    )


def _ishigami() -> Row:
    table = _calibrate(posteriors.ISHIGAMI)[1].sensitivity
    expected = np.column_stack([posteriors.ISHIGAMI_FIRST_ORDER, posteriors.ISHIGAMI_TOTAL])
    error = np.abs(table[["first_order", "total"]].to_numpy() - expected).max()
    return Row(
        "Ishigami's Sobol indices, on a surrogate of 400 runs",
        f"within {error:.3f}",
        "0.02",
        error < 0.02,
    )


def _proposals(run: Calibration, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Sets, and the posterior's density at each over that of proposing it.

    Sixteen parameters come from the prior, and the outputs from the targets' own distribution. The
    other three are solved for, so the ratio is only that change of variables.
    """
    low, high = run.bounds.low, run.bounds.high
    sets = rng.uniform(low, high, (_STEPS, len(low)))
    sets[:, _SOLVED] = DEFAULTS[_SOLVED]
    wanted = np.log(rng.normal(run.targets, run.objectives.standard_errors, (_STEPS, 3)))
    ratios, rows, widths = np.zeros(_STEPS), np.arange(_STEPS), (high - low)[_SOLVED]
    for _ in range(_NEWTON_STEPS):
        outputs = np.log(_MODEL.expected(sets[rows]))
        nudged = [np.log(_MODEL.expected(sets[rows] + 1e-6 * np.eye(len(low))[i])) for i in _SOLVED]
        slopes = (np.stack(nudged, axis=2) - outputs[..., None]) / 1e-6
        is_solved = np.abs(outputs - wanted[rows]).max(axis=1) < 1e-4
        ratios[rows[is_solved]] = 1 / np.abs(
            np.linalg.det(slopes[is_solved] * np.exp(outputs[is_solved, :, None]))
        )
        steps = np.linalg.solve(slopes, (wanted[rows] - outputs)[..., None])[..., 0]
        before = sets[np.ix_(rows, _SOLVED)]
        after = np.clip(
            before + np.clip(steps, -widths / 5, widths / 5), low[_SOLVED], high[_SOLVED]
        )
        sets[np.ix_(rows, _SOLVED)] = after
        rows = rows[~is_solved & (np.abs(after - before) > 1e-5 * widths).any(axis=1)]
        if not len(rows):
            break
    return sets, ratios


def _chain(run: Calibration, seed: int) -> Floats:
    """Independence Metropolis on the exact engine. It shares nothing with our sampler.

    A random walk will not do: 3 million steps of one had an effective size below 400.
    """
    rng = np.random.default_rng(seed)
    sets, ratios = _proposals(run, rng)
    visited = [int(np.flatnonzero(ratios)[0])]
    for step in range(_STEPS):
        visited.append(step if rng.random() * ratios[visited[-1]] < ratios[step] else visited[-1])
    return sets[visited[100:]]


def _bundled() -> Iterator[Row]:
    study = Study(targets=posteriors.REGISTRY, posterior=True)
    _calibrate(Study())
    runs = {
        "exact engine, warm cache": _calibrate(study),
        "microsimulation only": _calibrate(study.changed(settings={"engine": "micro"})),
    }
    first = next(iter(runs.values()))[1]
    with ThreadPoolExecutor(2) as threads:
        chains = np.array(list(threads.map(_chain, [first] * _CHAINS, range(_CHAINS))))
    reference = chains.reshape(-1, chains.shape[2])
    yield Row(
        "The reference",
        f"{len(chains)} chains of {_STEPS:,} steps, with an effective size of "
        f"{effective_size(chains):,.0f}",
    )
    for name, (seconds, run) in runs.items():
        assert run.sampling
        is_exact, outputs = (
            run.sampling.on == "exact",
            _MODEL.expected(run.posterior[run.parameter_names].to_numpy()),
        )
        off = np.abs((outputs.mean(axis=0) - run.targets) / run.objectives.standard_errors).max()
        spreads = outputs.std(axis=0) / run.objectives.standard_errors
        distance = ks_2samp(run.posterior[run.parameter_names], reference).statistic.max()
        is_met = (
            seconds <= 60
            and run.sampling.distinct_draws >= 1000
            and _size(run) >= 400
            and off <= 0.3
            and np.abs(spreads - 1).max() <= 0.3
        )
        yield Row(
            f"Bundled model, {name}",
            f"{run.sampling.distinct_draws:,} distinct draws, effective size {_size(run):,.0f}, "
            f"{seconds:.0f} s; exact means within {off:.2f} standard errors, spreads "
            f"{', '.join(f'{s:.2f}' for s in spreads)} of them",
            "1,000, 400, 60 s, 0.3, 0.7 to 1.3"
            if is_exact
            else "trusted, with spreads of 0.85 to 1.25",
            is_met
            if is_exact
            else run.sampling.trusted and 0.85 <= min(spreads) <= max(spreads) <= 1.25,
        )
        yield Row(
            "  Largest Kolmogorov–Smirnov distance from the reference",
            f"{distance:.3f}",
            "0.1",
            distance < 0.1,
        )


def _products() -> Iterator[Row]:
    model, targets = thirty_targets(DEFAULTS)
    study = Study(
        targets=targets, settings=posteriors.LIGHT | {"training_sets": 100, "test_sets": 10}
    )
    slopes = identifiability.jacobians_at(
        lambda logs: model.expected(np.exp(logs)), np.log(DEFAULTS)[None], 1e-5
    )
    for name, flat in (
        ("as a run finds them", analysis_of(_calibrate(study)[1]).flat[0]),
        (
            "at the defaults alone",
            identifiability.flat_directions(slopes, np.ones(len(DEFAULTS)), 1e-7),
        ),
    ):
        count = len(flat.directions)
        angle = subspace_angles(flat.directions.T, posteriors.PRODUCTS.T).max()
        yield Row(
            f"Flat directions under 30 targets, {name}",
            f"{count}, within {angle:.0e} radians of the three products; singular values up to "
            f"{flat.singular_values[-count]:.0e} of the largest, and the next "
            f"{flat.singular_values[-count - 1]:.0e}",
            "3",
            count == 3 and angle < 1e-3,
        )
