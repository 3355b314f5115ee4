"""Risks, and gaps between them, in words."""

import math


def _digits(share: float) -> int:
    size = abs(share) * 100
    return 1 if size >= 0.95 or size < 0.0005 else 2 if size >= 0.095 else 3


def rate(share: float) -> str:
    """0.203 is 20.3%."""
    return f"{share:.{_digits(share)}%}" if math.isfinite(share) else "–"


def signed_points(gap: float) -> str:
    """-0.021 is −2.1."""
    text = f"{gap * 100:+z.{_digits(gap)}f}" if math.isfinite(gap) else "–"
    return text.replace("-", "−")


def points(gap: float) -> str:
    """-0.021 is 2.1 points."""
    return f"{abs(gap) * 100:.{_digits(gap)}f} points"


def number(value: float, places: int = 2) -> str:
    if math.isinf(value):
        return "∞"
    return "–" if math.isnan(value) else f"{value:z,.{places}f}".replace("-", "−")


def p_is(p: float) -> str:
    return "p < 0.001" if p < 0.001 else "no p-value" if math.isnan(p) else f"p = {p:.3f}"


def people(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"
