from dataclasses import replace

import numpy as np
import pytest

from crcdash.study.parameters import Box
from crcdash.surrogates import local_fit
from crcdash.surrogates.local import Kernel
from crcdash.surrogates.local_fit import Observations, fit_local

BOX = Box(np.array([0.5, 1, -1.0]), np.array([5, 3, 1.0]), np.zeros(3, bool))


def model(sets):
    a, b, c = sets.T
    return np.column_stack([a**b, np.sin(2 * c) + np.log(a)])


def fitted(count, noise, simulate=model):
    rng = np.random.default_rng(0)
    sets = rng.uniform(BOX.low, BOX.high, (count, 3))
    outputs = simulate(sets) + noise * rng.normal(size=(count, 2))
    observed = Observations(sets, outputs, np.ones(count, int), np.full(2, noise))
    return fit_local(observed, np.array([4, 0.7]), np.array([0.4, 0.2]), BOX, 250)


def near_the_targets():
    sets = np.random.default_rng(1).uniform(BOX.low, BOX.high, (4_000, 3))
    return sets[(np.abs(model(sets) - [4, 0.7]) < [0.8, 0.4]).all(axis=1)]


def test_the_evidence_finds_the_log_scales_of_a_power_law():
    surrogate, sets = fitted(60, 0), near_the_targets()
    assert surrogate.scales[0].warp.kind == "log"
    assert surrogate.kernel.powers[0] == pytest.approx(0, abs=0.15)
    np.testing.assert_allclose(surrogate.predict(sets), model(sets), atol=0.02)


def test_its_deviations_are_of_the_size_of_its_errors():
    surrogate, sets = fitted(400, 0.2), near_the_targets()
    errors = (surrogate.predict(sets) - model(sets)) / surrogate.deviations(sets)
    assert 0.4 < np.sqrt((errors**2).mean()) < 1.8


def test_its_jacobians_are_those_of_finite_differences():
    surrogate, sets = fitted(60, 0), near_the_targets()[:5]
    jacobians = surrogate.evaluate(sets, with_jacobians=True).jacobians
    up, down = sets + np.array([1e-3, 2e-3, -1e-3]), sets - np.array([1e-3, 2e-3, -1e-3])
    steps = surrogate.kernel.inputs(up) - surrogate.kernel.inputs(down)
    changes = surrogate.evaluate(up).latent - surrogate.evaluate(down).latent
    np.testing.assert_allclose(np.einsum("sti,si->st", jacobians, steps), changes, atol=1e-5)


def test_the_gradient_of_the_evidence_is_that_of_finite_differences():
    rng = np.random.default_rng(2)
    sets = rng.uniform(BOX.low, BOX.high, (40, 3))
    outputs = np.log(model(sets) + 3) + 0.1 * rng.normal(size=(40, 2))
    points = local_fit._Points(sets, outputs, rng.integers(1, 4, 40), rng.random(40))
    kernel = Kernel(BOX, np.full(3, 0.8), np.full(3, 0.4), np.array([0.5, -1, 0.2]), 0.7, 1.3)
    evidence, gradient = local_fit._evidence(kernel, points, outputs)
    step = 1e-6 * rng.normal(size=11)
    moved = replace(
        kernel,
        length_scales=kernel.length_scales * np.exp(step[:3]),
        powers=kernel.powers + step[3:6],
        oblique=kernel.oblique + step[6:9],
        linear=kernel.linear * np.exp(step[9]),
        noise_growth=kernel.noise_growth * np.exp(step[10]),
    )
    change = local_fit._evidence(moved, points, outputs)[0] - evidence
    assert change == pytest.approx(gradient @ step, rel=1e-2)
