"""Reading a model's outputs from what it returned or printed."""

import json
import math
import re
from contextlib import suppress
from typing import Any

# An object, a list of objects, or a list of numbers. R's `[1] 0.5` is none of these.
_OPENING = re.compile(r"^(\{|\[\s*\{)", re.MULTILINE)
_BARE_NUMBERS = re.compile(r"^\[[-+\d.eE,\s\[\]\"NA]+\]\Z", re.MULTILINE)
_MAX_OPENINGS = 20
"""A judgement: the answer comes last, and trying every brace of a long log would be slow."""
_ROW_NAME = "_row"


def printed_outputs(text: str) -> dict[str, Any]:
    """Models print other things first, and may spread their answer over many lines.

    Raises a ValueError that says what is wrong, if there is no answer.
    """
    text, answers, end = text.strip(), [], 0
    for opening in list(_OPENING.finditer(text))[-_MAX_OPENINGS:]:
        if opening.start() >= end:  # or else it is inside the last answer
            with suppress(ValueError):
                answer, end = json.JSONDecoder().raw_decode(text, opening.start())
                answers.append(answer)
    if answers:
        return answers[-1] if isinstance(answers[-1], dict) else _from_rows(answers[-1])
    if _BARE_NUMBERS.search(text[-20_000:]):
        raise ValueError(
            "Printed numbers with no names. In R, toJSON drops a vector's names: "
            "print toJSON(as.list(outputs), digits = NA)"
        )
    raise ValueError("Printed no JSON object of outputs")


def _from_rows(rows: list[Any]) -> dict[str, Any]:
    """jsonlite's form of a data frame: one row of outputs, or one column with named rows."""
    if len(rows) == 1:
        return {name: value for name, value in rows[0].items() if name != _ROW_NAME}
    if all(isinstance(row, dict) and _ROW_NAME in row and len(row) <= 2 for row in rows):
        return {str(row.pop(_ROW_NAME)): next(iter(row.values()), None) for row in rows}
    raise ValueError(f"Printed a table of {len(rows)} rows, where one row of outputs is needed")


def as_numbers(outputs: dict[str, Any]) -> dict[str, float]:
    return {name: _number(value) for name, value in outputs.items()}


def _number(value: Any) -> float:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]  # R has no scalars
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
