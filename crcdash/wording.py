"""Figures in words, the same in the terminal and on the page."""

import math


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)} min"
    return f"{seconds / 3600:.1f} h"


def time_left(seconds: float | None) -> str:
    return "" if seconds is None else f"about {duration(seconds)} left"


def percent(share: float, signed: bool = False) -> str:
    """A share, with enough digits that a small one does not read as none."""
    if not math.isfinite(share):
        return "–"
    size = abs(share) * 100
    digits = 0 if size >= 9.95 or size == 0 else 1 if size >= 0.095 else 2
    return f"{share:{'+' if signed else ''},.{digits}%}".replace("-", "\u2212")
