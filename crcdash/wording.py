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


def decimals(value: float, places: int = 3, signed: bool = False) -> str:
    """With commas between thousands and a true minus sign. NaN is a dash."""
    if math.isnan(value):
        return "–"
    return f"{value:{'+' if signed else ''}z,.{places}f}".replace("-", "−").replace("inf", "∞")


def percent(share: float, signed: bool = False) -> str:
    """A share, with enough digits that a small one does not read as none: 0.203 is 20%."""
    size = abs(share) * 100
    places = 0 if size >= 9.95 or size == 0 else 1 if size >= 0.095 else 2
    return f"{decimals(100 * share, places, signed)}%" if math.isfinite(share) else "–"


def in_points(share: float, signed: bool = False) -> str:
    """In percentage points, with the further digit that comparing risks needs: 0.203 is 20.3."""
    size = abs(share) * 100
    places = 1 if size >= 0.95 or size < 0.0005 else 2 if size >= 0.095 else 3
    return decimals(100 * share, places, signed)


def rate(share: float) -> str:
    """0.203 is 20.3%."""
    return f"{in_points(share)}%" if math.isfinite(share) else "–"


def points(gap: float) -> str:
    """-0.021 is 2.1 points."""
    return f"{in_points(abs(gap))} points"


def signed_points(gap: float) -> str:
    """0.021 is +2.1."""
    return in_points(gap, signed=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def is_or_are(count: int) -> str:
    return "is" if count == 1 else "are"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def some_of(names: Sequence[str], most: int = 8) -> str:
    """As `listed`, ending in "and 3 more" where there are too many."""
    if len(names) <= most:
        return listed(names)
    return listed([*names[:most], f"{len(names) - most:,} more"])


def significant(value: float, digits: int = 4) -> str:
    """With no exponent below a million: 1500, not 1.5e+03."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:g}" if math.isfinite(value) else "–"


def quantity(value: float) -> str:
    """Three digits, or every whole digit from a thousand up: 1.23 and 12,345."""
    return decimals(value, 0) if 1_000 <= abs(value) < 1e12 else f"{value:.3g}".replace("-", "−")


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else decimals(p)


def p_is(p: float) -> str:
    """For a sentence: p = 0.020, or p < 0.001."""
    return "no p-value" if math.isnan(p) else f"p {'' if p < 0.001 else '= '}{p_value(p)}"
