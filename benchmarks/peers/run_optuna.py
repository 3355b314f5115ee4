"""Optuna's samplers. Prints points of the unit cube, and reads each one's misfits.

A misfit is from -1 to 1 where an output is within its limits.
"""

import json
import math
import sys

import optuna


def main(seed: int, size: int, sampler: str) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    search = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    while True:
        trial = search.ask()
        print(json.dumps([trial.suggest_float(f"x{i}", 0, 1) for i in range(size)]), flush=True)
        misfits = json.loads(input())
        total = sum(misfit**2 for misfit in misfits)
        if sampler == "GPSampler":  # it does far better with each limit as a constraint
            for i, misfit in enumerate(misfits):
                # The logarithm of an output is nearer to linear.
                ratio = math.log(max(1 + 0.05 * misfit, 0.01))
                trial.set_constraint(f"above {i}", ratio - math.log(1.05))
                trial.set_constraint(f"below {i}", math.log(0.95) - ratio)
        search.tell(trial, math.log1p(total))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
