"""Studies whose answers are known, for tests and benchmarks."""

import math

import numpy as np

from crcdash import Study
from tests import own_models

LIGHT = {"population": 20, "generations": 2, "replications": 1, "fits": 1}

_VALUES, _ERRORS = np.array([1.0, -0.5, 1.2, 0.8]), np.array([0.2, 0.1, 0.5, 0.3])
_WEIGHTED = np.array(own_models.SLOPES) / _ERRORS[:, None]
LINEAR_COVARIANCE = np.linalg.inv(_WEIGHTED.T @ _WEIGHTED + np.eye(3) / 0.5**2)
LINEAR_MEAN = LINEAR_COVARIANCE @ (_WEIGHTED.T @ (_VALUES / _ERRORS) + 0.3 / 0.5**2)
LINEAR = Study(
    model=own_models.linear,
    priors={
        name: {"distribution": "normal", "mean": 0.3, "sd": 0.5, "min": -3, "max": 3}
        for name in "abc"
    },
    targets=[
        {"name": f"y{i}", "value": v, "se": e}
        for i, (v, e) in enumerate(zip(_VALUES, _ERRORS, strict=True))
    ],
    posterior=True,
    settings=LIGHT,
)

TWO_MODES = Study(
    model=own_models.two_modes,
    bounds={"a": (-1.5, 1.5), "b": (-2, 2)},
    targets=[{"name": "y", "value": 1, "se": 0.1}, {"name": "z", "value": 0, "se": 0.1}],
    posterior=True,
    settings=LIGHT,
)

ISHIGAMI = Study(
    model=own_models.ishigami,
    bounds=dict.fromkeys("abc", (-math.pi, math.pi)),
    targets={"y": 3},
    settings=LIGHT | {"training_sets": 400},
)
_PARTS = np.array(
    [(1 + 0.1 * math.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * math.pi**8 * (1 / 18 - 1 / 50)]
)
ISHIGAMI_FIRST_ORDER = np.array([_PARTS[0], _PARTS[1], 0]) / _PARTS.sum()
ISHIGAMI_TOTAL = np.array([_PARTS[0] + _PARTS[2], _PARTS[1], _PARTS[2]]) / _PARTS.sum()

REGISTRY = [
    {"name": name, "value": value, "se": share * value}
    for name, value, share in (
        ("early_adenoma", 17.88, 0.02),
        ("advanced_adenoma", 8.86, 0.03),
        ("crc", 1.46, 0.05),
    )
]

# In log parameters: θ10 against θ14, θ10 against θ4 to θ7, and θ17 against θ8 and θ9.
PRODUCTS = np.zeros((3, 19))
for row, (up, down) in enumerate([(10, [14]), (10, [4, 5, 6, 7]), (17, [8, 9])]):
    PRODUCTS[row, up - 1], PRODUCTS[row, np.subtract(down, 1)] = 1, -1
