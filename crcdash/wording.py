"""Figures in words, the same in the terminal and on the page."""

import math
from collections.abc import Sequence


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)}\u00a0s"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)}\u00a0min"
    return f"{seconds / 3600:.1f}\u00a0h"


def time_left(seconds: float | None) -> str:
    return "" if seconds is None else f"about {duration(seconds)} left"


def percent(share: float, signed: bool = False) -> str:
    """A share, with enough digits that a small one does not read as none."""
    if not math.isfinite(share):
        return "–"
    size = abs(share) * 100
    digits = 0 if size >= 9.95 or size == 0 else 1 if size >= 0.095 else 2
    return f"{share:{'+' if signed else ''},.{digits}%}".replace("-", "\u2212")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def some_of(names: Sequence[str], most: int = 8) -> str:
    """As `listed`, ending in "and 3 more" where there are too many."""
    if len(names) <= most:
        return listed(names)
    return listed([*names[:most], f"{len(names) - most:,} more"])


def decimals(value: float, places: int = 3) -> str:
    return f"{value:.{places}f}" if math.isfinite(value) else "–"


def significant(value: float, digits: int = 4) -> str:
    """With no exponent below a million: 1500, not 1.5e+03."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:g}" if math.isfinite(value) else "–"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else decimals(p)
