"""Users' models, for tests and benchmarks."""

import math
import random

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

    from crcdash.models.colorectal.parameters import PARAMETERS
    from crcdash.models.colorectal.simulator import ColorectalSimulator
    from crcdash.models.colorectal.targets import DEFAULT_TARGETS, OUTPUTS

    model = ColorectalSimulator(PARAMETERS, DEFAULT_TARGETS, 25_000)
    sets = np.array([[params[parameter.name] for parameter in model.parameters]])
    stream = np.random.default_rng(seed).integers(2**64, size=1, dtype=np.uint64)
    return dict(zip(OUTPUTS, model.simulate(sets, stream)[0], strict=True))


SLOPES = ((1, 2, 0), (0, 1, -1), (1, 1, 1), (2, 0, 1))


def linear(params, seed):
    values = [params[name] for name in "abc"]
    return {
        f"y{i}": sum(s * v for s, v in zip(row, values, strict=True))
        for i, row in enumerate(SLOPES)
    }


def two_modes(params, seed):
    """`y` = 1 at a = -0.5 and at a = 1, where it is half as steep and so twice as likely."""
    a = params["a"]
    return {"y": a * a * (4 if a < 0 else 1), "z": params["b"] + a / 2}


def decay(params, seed):
    """A noisy count of those still ill, at three times."""
    rng = random.Random(seed)
    means = {f"ill_{t}": params["start"] * math.exp(-params["rate"] * t) for t in (1, 3, 6)}
    return {name: rng.gauss(mean, 0.4 * math.sqrt(mean)) for name, mean in means.items()}


def ishigami(params, seed):
    a, b, c = (params[name] for name in "abc")
    return {"y": math.sin(a) + 7 * math.sin(b) ** 2 + 0.1 * c**4 * math.sin(a)}
