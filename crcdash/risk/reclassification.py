"""Who crosses a treatment threshold when risks are corrected."""

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats
from crcdash.risk.estimates import wilson

MOVES = ("stays below", "moves up", "moves down", "stays above")


def moves_of(before: Floats, after: Floats, threshold: float) -> np.ndarray:
    """Positions in `MOVES`. A risk equal to the threshold counts as above it."""
    return 2 * (before >= threshold) + (after >= threshold)


def reclassification(
    before: Floats, after: Floats, outcomes: Flags, threshold: float
) -> pd.DataFrame:
    moves = moves_of(before, after, threshold)
    people, events, risk_before, risk_after = (
        pd.Series(np.bincount(moves, weights, len(MOVES)), index=pd.Index(MOVES, name="move"))
        for weights in (None, outcomes, before, after)
    )
    low, high = wilson(events / people, people)
    counts = {"n": people, "events": events.astype(int), "non_events": people - events.astype(int)}
    risks = {"mean_risk_before": risk_before / people, "mean_risk_after": risk_after / people}
    rates = {"observed_rate": events / people, "rate_low": low, "rate_high": high}
    return pd.DataFrame(counts | risks | rates)
