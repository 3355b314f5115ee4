"""The model's risk factors over many sets (Figure 6 of Sai et al., 2019)."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crcdash.arrays import Floats
from crcdash.models.colorectal import factors
from crcdash.models.colorectal.disease_view import AGE_AXIS
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.models.views import Axis, Figure, Panel, View

# Single precision is plenty for a plot, and makes bands of many sets much quicker.
_AGES = np.linspace(0, 100, 26, dtype=np.float32)
_PERCENTILES = np.linspace(0, 1, 11, dtype=np.float32)
_STAGES = np.arange(1.0, len(factors.STAGES) + 1)

_BY_AGE = _AGES, AGE_AXIS
_BY_PERCENTILE = 100 * _PERCENTILES, Axis("Adenoma's risk percentile (%)")
_BY_STAGE = _STAGES, Axis("Stage", ticks=dict(zip(_STAGES, factors.STAGES, strict=True)))
_FACTOR, _CHANCE = Axis("Factor (×)"), Axis("Chance per quarter")


def _values(sets: pd.DataFrame, _study: object) -> Floats:
    return sets[[parameter.name for parameter in PARAMETERS]].to_numpy(np.float32)


def _risk_panels(stage: str, column: int) -> list[Panel]:
    def by_percentile(sets: Floats) -> Floats:
        return factors.adenoma_risk(sets, _PERCENTILES)[:, column]

    def by_age(sets: Floats) -> Floats:
        return factors.age_risk(sets, _AGES)[:, column]

    log = replace(_FACTOR, log=True)
    return [
        Panel(f"{stage} risk by percentile", by_percentile, log, *_BY_PERCENTILE),
        Panel(f"{stage} risk by age", by_age, _FACTOR, *_BY_AGE),
    ]


def _onset(sets: Floats) -> Floats:
    return factors.onset(sets, _AGES)


def _effective(stages: Sequence[int], ages: Floats) -> Callable[[Floats], Floats]:
    return lambda sets: np.hstack(
        [factors.effective_progression(sets, stage, ages, percentile=0.5) for stage in stages]
    )


_RATE = Axis("Rate per quarter")
_FACTORS = (
    Panel("Adenoma onset by age", _onset, Axis("New adenomas per quarter"), *_BY_AGE),
    *_risk_panels("Early", 0),
    Panel("Baseline progression by stage", factors.base_progression, _RATE, *_BY_STAGE),
    *_risk_panels("Advanced", 1),
)
_AT_65 = _effective(range(6), np.array([65], np.float32))
_PRODUCTS = (
    Panel("Every stage, at age 65", _AT_65, replace(_CHANCE, log=True), *_BY_STAGE),
    Panel("Stage IV to V: becoming advanced", _effective([3], _AGES), _CHANCE, *_BY_AGE),
    Panel("Stage VI to cancer", _effective([5], _AGES), _CHANCE, *_BY_AGE),
)

RISK_FACTORS = View(
    "risk-factors",
    "Risk factors",
    (
        Figure(
            "risk-factors",
            "Risk factors",
            "For men. An adenoma is early in stages I to IV, and advanced in V and VI.",
            lambda _: _FACTORS,
            _values,
        ),
        Figure(
            "effective-progression",
            "Effective chance of progressing",
            "Baseline × risk by percentile × risk by age, for a colon adenoma of median risk. "
            "Doubling one factor and halving another changes nothing, so data can identify only "
            "this product.",
            lambda _: _PRODUCTS,
            _values,
        ),
    ),
    compares_runs=True,
)
