"""The Markov model as the peers see it: `scale` by its logarithm, and every simulation counted."""

import json

import numpy as np

from tests import markov

NAMES = list(markov.BOUNDS)
VALUES, ERRORS = np.array([markov.TARGETS["value"], markov.TARGETS["se"]])


def to_points(sets: np.ndarray) -> np.ndarray:
    return np.concatenate([np.log(sets[..., :1]), sets[..., 1:]], axis=-1)


def to_sets(points: np.ndarray) -> np.ndarray:
    return np.concatenate([np.exp(points[..., :1]), points[..., 1:]], axis=-1)


def prior_quantile(share: float | np.ndarray) -> np.ndarray:
    return to_points(markov.LOW + share * (markov.HIGH - markov.LOW))


class Model:
    def __init__(self, seed: int, noisy: bool) -> None:
        self.simulations, self._seed = 0, seed
        self._simulate = markov.noisy if noisy else markov.expected

    def misfits(self, point: np.ndarray) -> np.ndarray:
        """One simulation's distance from each target, in standard errors."""
        self.simulations += 1
        values = dict(zip(NAMES, to_sets(point).tolist(), strict=True))
        outputs = self._simulate(values, [self._seed, self.simulations])
        return (np.array([outputs[name] for name in markov.TARGETS["name"]]) - VALUES) / ERRORS


def report(simulations: int, points: np.ndarray) -> None:
    print(json.dumps([int(simulations), to_sets(points).tolist()]), flush=True)
