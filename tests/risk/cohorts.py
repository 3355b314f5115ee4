"""Simulated people whose true risks are known, for tests and benchmarks."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import crcdash

FILES = Path(__file__).parent / "files"


def calibrated(count, seed):
    """Right risks, from three features in two clumps."""
    random = np.random.default_rng(seed)
    features = random.normal(size=(count, 2)) + 3 * random.integers(0, 2, (count, 1))
    sex = random.choice(["F", "M"], count)
    risk = expit(-0.6 + features @ [0.8, -0.6] + 0.3 * (sex == "M"))
    columns = {"risk": risk, "outcome": (random.random(count) < risk).astype(int), "sex": sex}
    return pd.DataFrame(columns | {"a": features[:, 0], "b": features[:, 1]})


def two_subgroups(kind, seed, count=2_000):
    """Right at every risk, but ten points off each way in two halves, among three idle features.

    The halves are two "clumps" in two features, a "category", or the sides of a "threshold" on a
    feature that has no clusters.
    """
    random = np.random.default_rng(seed)
    side = random.choice([-1, 1], count)
    risk, noise = random.uniform(0.15, 0.85, count), random.normal(size=(5, count))
    marks = {
        "clumps": {"a": noise[0] + 1.5 * side, "b": noise[1] + 1.5 * side},
        "category": {"a": np.where(side > 0, "F", "M")},
        "threshold": {"a": side * np.abs(noise[0])},
    }
    idle = {"c": noise[2], "d": noise[3], "e": np.where(noise[4] > 0.5, "yes", "no")}
    outcome = (random.random(count) < risk + 0.1 * side).astype(int)
    return pd.DataFrame({"risk": risk, "outcome": outcome} | marks[kind] | idle)


def assessed(people, **options):
    return crcdash.assess(people, "risk", "outcome", **options)


def p_values(result):
    """Of every test of the whole sample."""
    return result.statistics["p"].dropna()


def raises_alarm(result, by):
    return bool(result.subgroups(by)["p_adjusted"].min() < 0.05)


def points_score(levels, count, seed):
    """Right risks from a score whose high levels are rare."""
    random = np.random.default_rng(seed)
    points = np.minimum(random.geometric(min(4 / levels, 0.5), count), levels) - 1
    risks = np.linspace(0.08, 0.7, levels).round(3)
    return pd.DataFrame({"risk": risks[points], "outcome": random.random(count) < risks[points]})
