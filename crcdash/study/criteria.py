"""Goodness-of-fit criteria. The first two are equations 2 and 3 of Sai et al. (2019)."""

from typing import Literal, get_args

import numpy as np

from crcdash.arrays import Floats

Criterion = Literal["sse", "poisson", "chi-square"]
CriterionChoice = Literal["sse", "poisson", "both", "chi-square"]

CRITERIA: tuple[Criterion, ...] = get_args(Criterion)
CRITERION_LABELS = {"sse": "SSE", "poisson": "Poisson", "both": "Both", "chi-square": "Chi-square"}
MISFIT_NAMES = {"sse": "squared error", "poisson": "Poisson deviance", "chi-square": "chi-square"}


def misfit(
    criterion: Criterion, outputs: Floats, targets: Floats, standard_errors: Floats | float = np.nan
) -> Floats:
    """How far each output (sets, targets) is from its target; 0 is a perfect fit."""
    if criterion == "sse":
        return (outputs - targets) ** 2
    if criterion == "chi-square":
        return ((outputs - targets) / standard_errors) ** 2
    # 2 (y log(y / fit) - (y - fit)), in a form that keeps its digits near a perfect fit. An output
    # of 0 or less has no deviance, and counts as a trillionth of its target.
    excess = np.maximum(outputs / targets, 1e-12) - 1
    return 2 * targets * np.maximum(excess - np.log1p(excess), 0)
