import numpy as np


def simulate(params: dict[str, float], seed: int) -> dict[str, float]:
    """An outbreak in a town of 100,000, a day at a time."""
    rng = np.random.default_rng(seed)
    well, ill, most_ill, peak_day = 99_800, 200, 0, 0
    for day in range(200):
        infected = rng.binomial(well, 1 - np.exp(-params["beta"] * ill / 100_000))
        recovered = rng.binomial(ill, 1 / params["days_ill"])
        well, ill = well - infected, ill + infected - recovered
        most_ill, peak_day = max((most_ill, peak_day), (ill, day))
    cases = params["reported"] * (100_000 - well)
    return {"cases": cases, "peak_cases": params["reported"] * most_ill, "peak_day": peak_day}
