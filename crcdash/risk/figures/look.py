"""What the figures of a risk check share."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from crcdash.reporting.figures.style import (
    DESIGN_COLOURS,
    GROUP_COLOURS,
    LIMIT_LINE,
    RUN_COLOURS,
    YOURS,
    Spec,
    axis_title,
    plain,
)

BLUE, ORANGE, GREEN = (GROUP_COLOURS[key] for key in ("sse", "poisson", "fits"))
_COLOURS = (BLUE, ORANGE, GREEN, YOURS, *RUN_COLOURS[1:], *DESIGN_COLOURS.values(), RUN_COLOURS[0])
MAX_SERIES = len(_COLOURS)
PIXELS = 400
MARGIN = {"l": 56, "r": 16, "t": 34, "b": 44}
_MAX_LABEL_LENGTH = 34
_CONTEXT = 6


def colour(position: int) -> str:
    return _COLOURS[position % MAX_SERIES]


def label(text: str) -> str:
    """A user's words, short enough for an axis or a legend."""
    return plain(_elided(text, _MAX_LABEL_LENGTH))


def labels(names: Sequence[str]) -> list[str]:
    """As `label`, but names that differ still do."""
    short = {name: _elided(name, _MAX_LABEL_LENGTH) for name in names}
    for text in set(short.values()):
        if len(alike := [name for name in short if short[name] == text]) > 1:
            # Keep the opening, and skip to just before they part.
            shared = [len(set(letters)) == 1 for letters in zip_longest(*alike)].index(False)
            start, room = max(shared - _CONTEXT, _CONTEXT), _MAX_LABEL_LENGTH - _CONTEXT - 1
            short |= {name: f"{name[:_CONTEXT]}…{_elided(name[start:], room)}" for name in alike}
    uses = Counter(short.values())
    return [plain(short[name] if uses[short[name]] == 1 else name) for name in names]


def _elided(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def percent_axis(title: str, top: float | None = None) -> Spec:
    span = {} if top is None else {"range": [-0.015 * top, 1.015 * top]}
    return axis_title(title) | {"tickformat": "~%", "hoverformat": ".1%"} | span


def line(x: Any, y: Any, **look: Any) -> Spec:
    return {"type": "scatter", "mode": "lines", "x": list(x), "y": list(y)} | look


def markers(x: Any, y: Any, **look: Any) -> Spec:
    return line(x, y, mode="markers", **look)


def diagonal(name: str = "Perfect", top: float = 1) -> Spec:
    return line([0, top], [0, top], name=name, line=LIMIT_LINE, hoverinfo="skip", legendrank=2000)


def whiskers(middle: Any, low: Any, high: Any, shade: str) -> Spec:
    lengths = {"array": list(high - middle), "arrayminus": list(middle - low)}
    return lengths | {"color": shade, "thickness": 1.3, "width": 0}


def rows_axis(names: Sequence[str]) -> Spec:
    """A name on each of the rows 0, 1, ... from the top."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": labels(names)}
    return ticks | {"range": [len(names) - 0.4, -0.6], "automargin": True, "fixedrange": True}
