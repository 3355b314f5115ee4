"""Models that played no part in the method's development, to measure it on."""

import numpy as np

from tests.known_answers import Case, targets_near


def gompertz(p, seed=None):
    """Survival under a background hazard and one that grows with age."""
    ages = range(50, 100, 5)
    hazards = {
        a: p["background"] * a + p["base"] * np.expm1(p["growth"] * a) / p["growth"] for a in ages
    }
    return {f"dead_{age}": -np.expm1(-hazard) for age, hazard in hazards.items()}


def noisy_gompertz(p, seed):
    rng = np.random.default_rng(seed)
    return {name: rng.binomial(3_000, share) / 3_000 for name, share in gompertz(p).items()}


def predators(p, seed=None):
    """Lotka and Volterra's cycles, whose likelihood has a hill for each wrong period."""
    prey, hunters, outputs = 10.0, 5.0, {}
    for step in range(1, 151):
        prey = prey * np.exp(0.1 * (p["birth"] - p["eaten"] * hunters))
        hunters = hunters * np.exp(0.1 * (p["fed"] * prey - p["death"]))
        if step % 25 == 0:
            outputs |= {f"prey_{step}": prey, f"hunters_{step}": hunters}
    return outputs


def dose_response(p, seed=None):
    doses = 0.1, 0.3, 1, 3, 10
    return {f"at_{d}": p["floor"] + p["most"] / (1 + (p["half"] / d) ** p["hill"]) for d in doses}


def mean_cost(p):
    return {"cost": p["admitted"] * p["per_stay"], "admissions": 100 * p["admitted"]}


def skewed_cost(p, seed):
    """Its noise is lognormal, with a long tail."""
    rng, means = np.random.default_rng(seed), mean_cost(p)
    return {
        "cost": means["cost"] * rng.lognormal(-0.125, 0.5),
        "admissions": rng.poisson(means["admissions"]),
    }


def mean_events(p):
    return {"events": p["rate"] * p["years"] ** p["shape"]}


def rare_events(p, seed):
    return {"events": np.random.default_rng(seed).poisson(mean_events(p)["events"])}


FITS = {
    "skewed costs": Case(
        mean_cost,
        {"admitted": (0.05, 0.6), "per_stay": (500, 9_000)},
        {
            "name": ["cost", "admissions"],
            "value": [900, 30],
            "lower_limit": [750, 24],
            "upper_limit": [1050, 36],
        },
        skewed_cost,
    ),
    "rare events": Case(
        mean_events,
        {"rate": (0.05, 1), "years": (1, 10), "shape": (0.5, 2)},
        {"name": ["events"], "value": [3], "lower_limit": [2.5], "upper_limit": [3.5]},
        rare_events,
    ),
}
POSTERIORS = {
    "Gompertz mortality": Case(
        gompertz,
        {"background": (1e-4, 5e-3), "base": (1e-5, 2e-4), "growth": (0.06, 0.11)},
        targets_near(gompertz({"background": 1e-3, "base": 4e-5, "growth": 0.085}), 0.04, 3),
        noisy_gompertz,
    ),
    "predators and prey": Case(
        predators,
        {"birth": (0.5, 1.5), "eaten": (0.05, 0.2), "fed": (0.03, 0.12), "death": (0.5, 1.5)},
        targets_near(predators({"birth": 1.0, "eaten": 0.1, "fed": 0.075, "death": 1.1}), 0.2, 4),
    ),
    "a dose response": Case(
        dose_response,
        {"floor": (0.5, 10), "most": (10, 100), "half": (0.1, 20), "hill": (0.4, 4)},
        targets_near(dose_response({"floor": 4, "most": 50, "half": 4, "hill": 1.3}), 0.1, 5),
    ),
}
