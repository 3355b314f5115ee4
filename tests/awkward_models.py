"""Small models that mislead a surrogate or a verdict. The method was developed on these."""

import numpy as np

from tests.known_answers import Case, targets_near


def _unit(names):
    return dict.fromkeys(names, (0, 1))


def _limits(name, low, high):
    return {
        "name": [name],
        "value": [(low + high) / 2],
        "lower_limit": [low],
        "upper_limit": [high],
    }


def plane(p):
    return {"y": 100 * p["a"] + 20 * p["b"]}


def noisy_plane(p, seed):
    return {"y": plane(p)["y"] + np.random.default_rng(seed).normal(0, 5)}


def _outbreak_size(p):
    share = 0.9
    for _ in range(60):
        share = 1 - np.exp(-p["r0"] * share)
    return 1e4 * p["reported"] * share


def mean_outbreak(p):
    return {"cases": (1 - p["r0"] ** -2) * _outbreak_size(p)}


def outbreak(p, seed):
    """It may die out."""
    rng = np.random.default_rng(seed)
    dies_out = rng.random() < p["r0"] ** -2
    return {"cases": 0.0 if dies_out else _outbreak_size(p) * rng.normal(1, 0.01)}


def uneven_plane(p, seed):
    """Its noise grows thirtyfold along a parameter that moves nothing else."""
    return {"y": plane(p)["y"] + np.random.default_rng(seed).normal(0, 0.2 * 30 ** p["c"])}


def jump(p, seed=None):
    return {"y1": p["a"] + p["b"] + 5 * (p["a"] > 0.6), "y2": p["b"]}


def unequal_modes(p, seed=None):
    broad = 0.8 * np.exp(-0.5 * ((p["a"] - 0.3) / 0.12) ** 2)
    narrow = np.exp(-0.5 * ((p["a"] - 0.8) / 0.03) ** 2 - 0.5 * ((p["b"] - 0.5) / 0.1) ** 2)
    return {"y1": broad + narrow, "y2": p["c"]}


def needle(p, seed=None):
    narrow = np.exp(-((p["a"] - 0.8) ** 2 + (p["b"] - 0.2) ** 2) / (2 * 0.02**2))
    broad = 0.6 * np.exp(-((p["a"] - 0.3) ** 2 + (p["b"] - 0.7) ** 2) / (2 * 0.2**2))
    return {"y": narrow + broad}


def shares(p, seed=None):
    rest = 1 - p["a"] - p["b"] - p["c"]
    return {"y1": p["a"], "y2": p["b"] + 0.5 * p["c"], "y3": np.where(rest < 0, np.nan, rest)}


def checked_shares(p, seed):
    if p["a"] + p["b"] + p["c"] > 1:
        raise ValueError("the shares exceed one")
    return {name: float(value) for name, value in shares(p).items()}


def whole_numbers(p, seed=None):
    stages, factor = np.round(p["n"]), np.array([1, 3, 2, 2])[np.asarray(p["kind"]).astype(int)]
    return {"mean": stages / p["rate"], "sd": np.sqrt(stages) / p["rate"], "z": factor * p["rate"]}


_PEOPLE = 4_000


def weibull(p):
    ill = {age: 1 - np.exp(-p["scale"] * age ** p["shape"]) for age in range(45, 90, 5)}
    return {f"ill_{age}": p["found"] * share for age, share in ill.items()}


def noisy_weibull(p, seed):
    """Scale and shape trade off along a curved ridge, and the noise equals each standard error."""
    rng = np.random.default_rng(seed)
    return {name: rng.binomial(_PEOPLE, share) / _PEOPLE for name, share in weibull(p).items()}


def _weibull_targets():
    outputs = weibull({"scale": 2e-6, "shape": 2.9, "found": 0.8})
    true = np.array(list(outputs.values()))
    return {"name": list(outputs), "value": true, "se": np.sqrt(true * (1 - true) / _PEOPLE)}


def oral_dose(p, seed=None):
    """Absorption and elimination can swap roles, which gives two modes."""
    slow, gap = p["elimination"], p["absorption"] - p["elimination"]
    size = 100 * p["absorption"] / p["volume"]
    hours = 0.5, 1, 2, 4, 8, 12
    return {f"at_{t}": size * np.exp(-slow * t) * -np.expm1(-gap * t) / gap for t in hours}


def epidemic(p, seed=None):
    """Weekly reported cases of an SEIR epidemic, which vary over many orders of magnitude."""
    well, exposed, ill, weekly, outputs = 1 - p["seeded"], 0.0, p["seeded"], 0.0, {}
    for day in range(1, 85):
        infected = well * -np.expm1(-p["r0"] / p["days_ill"] * ill)
        falling_ill = exposed / p["days_latent"]
        well, exposed = well - infected, exposed + infected - falling_ill
        ill, weekly = ill + falling_ill - ill / p["days_ill"], weekly + falling_ill
        if day % 7 == 0:
            outputs[f"week_{day // 7}"], weekly = 1e5 * p["reported"] * weekly, 0.0
    return outputs


def endemic(p, seed=None):
    """Prevalence is exactly 0 below the epidemic threshold."""
    r0 = p["contacts"] * p["per_contact"] * p["years_ill"]
    prevalence = np.maximum(1 - 1 / r0, 0)
    return {"prevalence": prevalence, "found": prevalence * p["tested"] / p["years_ill"]}


FITS = {
    "noise against hard limits": Case(plane, _unit("abcd"), _limits("y", 59.5, 60.5), noisy_plane),
    "an outbreak that may die out": Case(
        mean_outbreak,
        {"r0": (1.5, 4), "reported": (0.2, 1)},
        _limits("cases", 3800, 4200),
        outbreak,
    ),
    "noise that varies": Case(plane, _unit("abcd"), _limits("y", 59, 61), uneven_plane),
}
POSTERIORS = {
    "a jump": Case(
        jump,
        _unit("ab"),
        {"name": ["y1", "y2"], "value": [6.12, 0.5], "se": [0.05, 0.05]},
        event="a < 0.65",
    ),
    "unequal modes": Case(
        unequal_modes,
        _unit("abc"),
        {"name": ["y1", "y2"], "value": [0.95, 0.5], "se": [0.04, 0.1]},
        event="a > 0.6",
    ),
    "a needle": Case(
        needle, _unit("ab"), {"name": ["y"], "value": [0.95], "se": [0.05]}, event="a > 0.6"
    ),
    "shares that the model rejects": Case(
        shares,
        _unit("abc"),
        {"name": ["y1", "y2", "y3"], "value": [0.4, 0.42, 0.04], "se": [0.03] * 3},
        checked_shares,
        "a + b + c > 1",
    ),
    "whole numbers": Case(
        whole_numbers,
        {"n": (0.5, 8.5), "rate": (0.1, 1.5), "kind": (0, 3)},
        {"name": ["mean", "sd", "z"], "value": [8, 4, 1], "se": [0.2, 0.1, 0.05]},
        event="3.5 < n < 4.5",
    ),
    "a Weibull ridge": Case(
        weibull,
        {"scale": (1e-6, 1.5e-5), "shape": (2, 4), "found": (0.5, 1)},
        _weibull_targets(),
        noisy_weibull,
        "shape > 2.95",
    ),
    "an oral dose": Case(
        oral_dose,
        {"absorption": (0.1, 2), "elimination": (0.1, 2.1), "volume": (2, 30)},
        targets_near(oral_dose({"absorption": 1.2, "elimination": 0.25, "volume": 20}), 0.1, 1),
        event="absorption > elimination",
    ),
    "an epidemic": Case(
        epidemic,
        {
            "r0": (1.2, 4),
            "days_latent": (2, 6),
            "days_ill": (2, 8),
            "seeded": (1e-5, 1e-3),
            "reported": (0.05, 0.6),
        },
        targets_near(
            epidemic({"r0": 2.2, "days_latent": 3, "days_ill": 4, "seeded": 2e-4, "reported": 0.3}),
            0.12,
            2,
        ),
    ),
    "an epidemic threshold": Case(
        endemic,
        {
            "contacts": (1, 20),
            "per_contact": (0.02, 0.3),
            "years_ill": (0.3, 2),
            "tested": (0.1, 0.9),
        },
        {"name": ["prevalence", "found"], "value": [0.12, 0.05], "se": [0.03, 0.01]},
    ),
}
POSTERIORS |= {
    "a jump, with some noise": POSTERIORS["a jump"].with_noise(0.3),
    "a jump, with much noise": POSTERIORS["a jump"].with_noise(1),
    "unequal modes, with noise": POSTERIORS["unequal modes"].with_noise(0.5),
    "a posterior of outbreaks": Case(
        mean_outbreak,
        {"r0": (1.5, 4), "reported": (0.2, 1)},
        {"name": ["cases"], "value": [4000], "se": [600]},
        outbreak,
    ),
}
