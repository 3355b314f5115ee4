"""Numbers as people type them."""

import math
import re
from collections.abc import Iterable
from typing import Literal
from unicodedata import normalize

DecimalMark = Literal[".", ","]

_MISSING_WORDS = frozenset(["na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing", "\\n"])
MISSING = _MISSING_WORDS | {"", ".", "?", "-", "--", "–", "—"}
"""How programs and people write a missing value, in lower case."""
LABELS_TOO = frozenset(["none", "-"])
"""In a column of labels, these may be a treatment or a test's result."""

_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_PLAIN = {".": re.compile(r"-?[0-9]{1,20}(\.[0-9]+)?"), ",": re.compile(r"-?[0-9]{1,20}(,[0-9]+)?")}
_ANY_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)? ?%?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_LAST_MARK = re.compile(r"[+-]?[\d.,]*([.,])\d+([eE][+-]?\d+)?( ?%)?")
_SPACE_BETWEEN_THOUSANDS = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_number(cell: str) -> bool:
    """Whether it looks like one, under either decimal mark."""
    return bool(_ANY_NUMBER.fullmatch(_tidy(cell)))


def _tidy(text: str) -> str:
    return _SPACE_BETWEEN_THOUSANDS.sub("", normalize("NFKC", text).strip().replace("\u2212", "-"))


def decimal_mark_of(texts: Iterable[str]) -> DecimalMark | None:
    """The mark shown by the first number that can be read only one way, if there is one."""
    for text in map(_tidy, texts):
        found = _LAST_MARK.fullmatch(text)
        if found and text.count(found[1]) == 1 and not _EITHER_WAY.fullmatch(text):
            return "," if found[1] == "," else "."
    return None


def parse_number(text: str, decimal_mark: DecimalMark | None = None) -> float:
    """A finite number. Without a known decimal mark, one such as 1,234 is refused as ambiguous."""
    if _PLAIN[decimal_mark or "."].fullmatch(text):
        return float(text.replace(",", "."))
    tidy = _tidy(text)
    if not tidy:
        raise ValueError("is empty; enter a number")
    mark = decimal_mark or decimal_mark_of([tidy])
    if mark is None and "," in tidy and _EITHER_WAY.fullmatch(tidy):
        small, large = tidy.replace(",", "."), tidy.replace(",", "")
        raise ValueError(f"{tidy} can be read two ways; write {small} or {large}")
    mark = mark or "."
    other = "." if mark == "," else ","
    if _GROUPED[mark].fullmatch(tidy):
        tidy = tidy.replace(other, "")
    elif other in tidy and decimal_mark and decimal_mark_of([tidy]):
        raise ValueError(f"{tidy} has another decimal mark than the other numbers; use {mark!r}")
    try:
        number = float(tidy.replace(mark, "."))
    except ValueError:
        raise ValueError(f"{text.strip()[:40]!r} is not a number") from None
    if not math.isfinite(number):
        raise ValueError(f"must be a finite number, not {tidy[:40]}")
    return number
