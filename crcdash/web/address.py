"""The page's address. It holds all that is on show, so that links and Back work.

Anybody can type an address, so whatever cannot be read takes its default.
"""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self, TypeVar
from urllib.parse import parse_qsl, urlencode

Option = TypeVar("Option", bound=str)

_MAX_NUMBERS = 500  # a judgement: more than anybody ticks, and quick to parse


@dataclass(frozen=True)
class Address:
    fields: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, search: str | None) -> Self:
        return cls(dict(parse_qsl((search or "").lstrip("?"))))

    @property
    def search(self) -> str:
        return "?" + urlencode(self.fields, safe=",:;")

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def changed(self, **fields: object) -> Self:
        """An empty value removes its field."""
        merged = {**self.fields, **{name: str(value) for name, value in fields.items()}}
        return type(self)({name: value for name, value in merged.items() if value})

    def choice(
        self, name: str, options: Collection[Option], default: Option | None = None
    ) -> Option:
        """The default is the first option, unless another is given."""
        return next((o for o in options if o == self[name]), default or next(iter(options)))

    def number(self, name: str, default: float, least: float, most: float) -> float:
        found = finite_numbers(self[name])
        return min(max(found[0], least), most) if found else default

    def whole_numbers(self, name: str) -> list[int]:
        return list(dict.fromkeys(int(n) for n in finite_numbers(self[name]) if abs(n) < 1e9))

    def toggled(self, name: str, item: object) -> Self:
        """With an item added to a comma-separated field, or taken from it."""
        items = [each for each in self[name].split(",") if each]
        others = [each for each in items if each != str(item)]
        return self.changed(**{name: ",".join(others if others != items else [*items, str(item)])})


def address_of(**fields: object) -> Address:
    return Address().changed(**fields)


def finite_numbers(text: str) -> list[float]:
    """A comma-separated list, or nothing if any of it is not a finite number."""
    with suppress(ValueError):
        numbers = [float(part) for part in text.split(",")[:_MAX_NUMBERS]]
        if all(map(math.isfinite, numbers)):
            return numbers
    return []
