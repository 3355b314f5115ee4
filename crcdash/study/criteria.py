"""Goodness-of-fit criteria: equations 2 and 3 of Sai et al. (2019)."""

from typing import Literal

import numpy as np

from crcdash.arrays import Floats

Criterion = Literal["sse", "poisson"]
CriterionChoice = Literal["sse", "poisson", "both"]

CRITERIA: tuple[Criterion, ...] = ("sse", "poisson")
CRITERION_LABELS = {"sse": "SSE", "poisson": "Poisson", "both": "Both"}


def misfit(criterion: Criterion, outputs: Floats, targets: Floats) -> Floats:
    """How far each output (sets, targets) is from its target; 0 is a perfect fit."""
    if criterion == "sse":
        return (outputs - targets) ** 2
    # 2 (y log(y / fit) - (y - fit)), in a form that keeps its digits near a perfect fit.
    excess = outputs / targets - 1
    with np.errstate(divide="ignore"):
        return 2 * targets * np.maximum(excess - np.log1p(excess), 0)
