"""A Markov model of colorectal cancer, with nine parameters and 40 targets by age.

Its states follow Wu et al. (2006) and Jalal et al. (2021): normal, small and large adenoma, and
early and late cancer, with a Weibull onset. Onset's scale and shape trade off along a ridge.
"""

import numpy as np

from tests.known_answers import Case

BOUNDS = {
    "scale": (1e-6, 1.5e-5),
    "shape": (2, 4),
    "small_to_large": (0.01, 0.1),
    "large_to_early": (0.01, 0.04),
    "early_to_late": (0.2, 0.5),
    "early_found": (0.2, 0.3),
    "late_found": (0.3, 0.7),
    "adenoma_at_50": (0.25, 0.35),
    "small_at_50": (0.38, 0.95),
}
TRUTH = dict(zip(BOUNDS, (2.9e-6, 2.78, 0.035, 0.0215, 0.37, 0.24, 0.48, 0.27, 0.71), strict=True))
AGES = range(55, 101, 5)
PEOPLE = {"adenoma": 5_000, "small": 2_000, "early": 100_000, "late": 100_000}
LOW, HIGH = np.array(list(BOUNDS.values())).T


def expected(p, seed=None):
    """Each parameter may be a number or an array."""
    normal, small = 1 - p["adenoma_at_50"], p["adenoma_at_50"] * p["small_at_50"]
    large, early, late = p["adenoma_at_50"] - small, 0.0012, 0.0008
    leave_early = p["early_to_late"] + p["early_found"]
    outputs = {}
    for age in range(51, 101):
        onset = normal * -np.expm1(-p["scale"] * p["shape"] * age ** (p["shape"] - 1))
        grown, turned = (
            small * -np.expm1(-p["small_to_large"]),
            large * -np.expm1(-p["large_to_early"]),
        )
        left, found_late = early * -np.expm1(-leave_early), late * -np.expm1(-p["late_found"])
        spread = left * p["early_to_late"] / leave_early
        alive = normal + small + large + early + late
        normal, small, large = normal - onset, small + onset - grown, large + grown - turned
        early, late = early + turned - left, late + spread - found_late
        if age in AGES:
            outputs |= {
                f"adenoma_{age}": (small + large) / alive,
                f"small_{age}": small / (small + large),
                f"early_{age}": (left - spread) / alive,
                f"late_{age}": found_late / alive,
            }
    return outputs


def noisy(p, seed):
    """As many people as were surveyed, so the noise equals the targets' standard errors."""
    rng, sizes = np.random.default_rng(seed), PEOPLE
    shares = {name: (sizes[name.split("_")[0]], share) for name, share in expected(p).items()}
    return {name: rng.binomial(size, share) / size for name, (size, share) in shares.items()}


def rounded(p, seed=None):
    """To a step of half a standard error, which no surrogate can follow."""
    steps = dict(zip(TARGETS["name"], np.divide(TARGETS["se"], 2), strict=True))
    return {
        name: np.round(value / steps[name]) * steps[name] for name, value in expected(p).items()
    }


_OBSERVED = noisy(TRUTH, 2021)
TARGETS = {
    "name": list(_OBSERVED),
    "value": list(_OBSERVED.values()),
    "se": [(v * (1 - v) / PEOPLE[name.split("_")[0]]) ** 0.5 for name, v in _OBSERVED.items()],
}
EXACT = Case(expected, BOUNDS, TARGETS, budget=200)
ROUNDED = Case(rounded, BOUNDS, TARGETS)
NOISY = Case(expected, BOUNDS, TARGETS, noisy, budget=2_000)


def share_at_ridge_end(draws):
    """Of draws beyond the exact posterior's 95th percentile of the shape."""
    sets, weights = EXACT.exact
    end = np.quantile(sets["shape"], 0.95, weights=weights, method="inverted_cdf")
    return float(np.mean(draws["shape"] > end))
