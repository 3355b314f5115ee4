"""PyVBMC on the Markov model, with its default options and the plausible box that it advises."""

import json
import sys
from contextlib import redirect_stdout

import numpy as np
from pyvbmc import VBMC
from scipy.optimize import minimize

from benchmarks.peers.markov_task import Model, prior_quantile, report

_DRAWS = 20_000


def main(seed: int, noisy: bool, most: int, repeats: int, every: int, climb: int) -> None:
    model = Model(seed, noisy)
    low, high, start = map(prior_quantile, (0, 1, 0.5))

    # In both, `point[0]` is the log Jacobian that keeps the prior uniform in `scale`.
    def exact(point: np.ndarray) -> float:
        return float(point[0] - 0.5 * (model.misfits(point) ** 2).sum())

    def estimated(point: np.ndarray) -> tuple[float, float]:
        """An unbiased estimate from the repeats, and its standard deviation."""
        runs = np.array([model.misfits(point) for _ in range(repeats)])
        squares, variances = runs.mean(axis=0) ** 2, runs.var(axis=0, ddof=1) / repeats
        variance = (squares - variances).clip(0) @ variances + 0.5 * variances @ variances
        return point[0] - 0.5 * (squares - variances).sum(), variance**0.5

    if climb:  # it advises starting from a few steps of an optimiser
        steps = minimize(
            lambda unit: -exact(low + unit * (high - low)),
            (start - low) / (high - low),
            method="COBYQA",
            bounds=[(0.02, 0.98)] * len(start),
            options={"maxfev": climb, "initial_tr_radius": 0.2},
        )
        start = low + steps.x * (high - low)

    spent, each = model.simulations, repeats if noisy else 1
    options = {
        "max_fun_evals": (most - spent) // each,
        "specify_target_noise": noisy,
        "display": "off",
        "show_tips": False,
    }
    plausible = np.minimum(prior_quantile(0.16), start), np.maximum(prior_quantile(0.84), start)
    target = estimated if noisy else exact
    with redirect_stdout(sys.stderr):
        search = VBMC(target, start, low, high, *plausible, options=options, seed=seed)
        final, _ = search.optimize()

    # What it would have returned, had it been stopped sooner.
    counts = spent + each * search.iteration_history["func_count"].astype(int)
    for budget in range(every, model.simulations, every):
        if len(within := np.flatnonzero(counts <= budget)):
            best, _, _, index = search.determine_best_vp(int(within[-1]))
            boosted = search.final_boost(best, search.get_gp(index))[0]
            report(counts[within[-1]], boosted.sample(_DRAWS)[0])
    report(model.simulations, final.sample(_DRAWS)[0])


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
