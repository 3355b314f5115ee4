"""Users' models, for tests and benchmarks."""

import math

SIGNED_BOUNDS = {"a": (-2, 2), "b": (-1, 3), "c": (1e-3, 10), "d": (-5, -1), "e": (0, 1)}
SIGNED_TRUTH = {"a": 0.7, "b": 1.1, "c": 0.3, "d": -2.5, "e": 0.4}


def signed(params, seed):
    """Raises in a tenth of its box, which cuts through the sets that fit."""
    a, b, c, d, e = (params[name] for name in "abcde")
    if (a + 2) / 4 + e > 2 - math.sqrt(0.2):
        raise ValueError("the solver did not converge")
    return {
        "tiny": 1e-9 * (math.sin(a) * b + d / 3 - e),
        "huge": -4e7 * c**0.5 * math.exp(e - a / 2),
        "plain": a * d + b**2 + 2 * e,
    }


def colon(params, seed):
    """The bundled microsimulation, as a black box."""
    import numpy as np

    from crcdash.simulators.colon.model import DEFAULT_TARGETS, OUTPUTS, ColonSimulator

    model = ColonSimulator(DEFAULT_TARGETS, 100_000)
    sets = np.array([[params[parameter.name] for parameter in model.parameters]])
    stream = np.random.default_rng(seed).integers(2**64, size=1, dtype=np.uint64)
    return dict(zip(OUTPUTS, model.sample(sets, stream)[0], strict=True))
