"""How often 90% posterior intervals hold a truth that was drawn from the prior."""

import math
from collections.abc import Iterator

import numpy as np

import crcdash
from benchmarks.harness import Row, empty_home
from crcdash import Study
from tests import own_models, posteriors

_TRUTHS = 100
_BOUNDS = {"start": (50, 150), "rate": (0.05, 0.5)}
_STANDARD_ERROR = 2.0


def _is_covered(seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    truth = {name: rng.uniform(*ends) for name, ends in _BOUNDS.items()}
    targets = [
        {
            "name": f"ill_{t}",
            "value": rng.normal(truth["start"] * math.exp(-truth["rate"] * t), _STANDARD_ERROR),
            "se": _STANDARD_ERROR,
        }
        for t in (1, 3, 6)
    ]
    settings = posteriors.LIGHT | {
        "draws": 300,
        "design_seed": seed,
        "training_sets": 40,
        "budget": 600,
    }
    study = Study(
        model=own_models.decay,
        bounds=_BOUNDS,
        targets=targets,
        posterior=True,
        seed=seed,
        settings=settings,
    )
    low, high = (
        crcdash.calibrate(study, progress=False)
        .posterior[list(truth)]
        .quantile([0.05, 0.95])
        .to_numpy()
    )
    return (low <= list(truth.values())) & (high >= list(truth.values()))


def rows() -> Iterator[Row]:
    with empty_home():
        shares = np.mean([_is_covered(seed) for seed in range(_TRUTHS)], axis=0)
    for name, share in zip(_BOUNDS, shares, strict=True):
        yield Row(
            f"Of {_TRUTHS} truths, 90% intervals for {name} hold",
            f"{share:.0%}",
            "84% to 96%",
            0.84 <= share <= 0.96,
        )
