"""Run the benchmarks, and print each figure beside its goal."""

import sys
from importlib import import_module

import scipy.linalg  # noqa: F401  (the limit reaches only the BLAS libraries already loaded)
from threadpoolctl import threadpool_limits

NAMES = (
    "simulators",
    "surrogates",
    "search",
    "command_line",
    "page",
    "fits",
    "paper",
    "own_models",
    "trust",
    "cost",
    "posterior",
    "coverage",
    "risk",
    "faults",
    "load",
    "scaling",
    "sizes",
)

if __name__ == "__main__":
    chosen = sys.argv[1:] or NAMES
    if unknown := set(chosen) - set(NAMES):
        sys.exit(f"No benchmark named {', '.join(unknown)}; choose from {', '.join(NAMES)}")
    for name in chosen:
        with threadpool_limits(1):
            for row in import_module(f"benchmarks.{name}").rows():
                print(row, flush=True)
