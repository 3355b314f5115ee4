"""Matching the headers of a table with the columns that its reader asks for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from unicodedata import normalize

from crcdash.errors import InputError

_UNIT = re.compile(r"(?<=\S)\s*[(\[]([^()\[\]]*)[)\]]\s*$")


def column_name(header: object) -> str:
    """A name in the form that the docs use: `Onset max` and `onset.max` are `onset_max`."""
    return re.sub(r"[\s_.-]+", "_", normalize("NFC", str(header)).strip().strip(".").lower())


def unit_of(header: str) -> str:
    """What stands in brackets at its end, in lower case."""
    found = _UNIT.search(header)
    return found[1].strip().lower() if found else ""


def without_unit(header: object) -> str:
    return _UNIT.sub("", str(header))


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


class Columns:
    """The columns that a kind of table may have: each one's name, and its other names.

    Only letters and digits count, so `S.E.` is `se` and `q(x)` is `qx`. A header that matches
    nothing is tried again without its bracketed unit.
    """

    def __init__(self, /, **other_names: str) -> None:
        self._other_names = other_names

    @classmethod
    def named(cls, names: Iterable[str]) -> "Columns":
        return cls(**dict.fromkeys(names, ""))

    def with_more(self, names: Iterable[str]) -> "Columns":
        return Columns(**self._other_names | {n: "" for n in names if n not in self._other_names})

    @property
    def names(self) -> Sequence[str]:
        return list(self._other_names)

    @cached_property
    def _by_spelling(self) -> Mapping[str, str]:
        return {
            _letters_and_digits(spelling) or spelling: name
            for name, others in self._other_names.items()
            for spelling in (*others.split(), name)
        }

    def name_for(self, header: object) -> str | None:
        text = str(header)
        spellings = (_letters_and_digits(text) or text, _letters_and_digits(without_unit(text)))
        return next((self._by_spelling[s] for s in spellings if s in self._by_spelling), None)

    def headers_among(self, headers: Iterable[str], source: str) -> dict[str, str]:
        """By column, the header that stands for it. Its own name wins over its other names."""
        candidates: dict[str, list[str]] = {}
        for header in headers:
            if name := self.name_for(header):
                candidates.setdefault(name, []).append(header)
        found = {}
        for name, alike in candidates.items():
            best = [h for h in alike if column_name(h) == name] or alike
            if len(best) > 1:
                problem = f"has two columns named {name!r}, {best[0]} and {best[1]}"
                raise InputError({source: f"{problem}; remove or rename one"})
            found[name] = best[0]
        return found


def check_distinct_headers(source: str, headers: Iterable[object]) -> None:
    seen = set()
    for name in map(column_name, headers):
        if name in seen:
            raise InputError({source: f"has two columns named {name!r}; remove or rename one"})
        seen.add(name)
