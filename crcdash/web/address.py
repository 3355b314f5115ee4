"""What the page's address says to show."""

from dataclasses import asdict, dataclass, fields
from typing import Self
from urllib.parse import parse_qsl, urlencode


@dataclass(frozen=True)
class Address:
    """With no run, the set-up page."""

    run: str = ""
    view: str = ""
    sets: str = ""

    @classmethod
    def parse(cls, search: str | None) -> Self:
        given = dict(parse_qsl((search or "").lstrip("?")))
        return cls(**{field.name: given.get(field.name, "") for field in fields(cls)})

    @property
    def search(self) -> str:
        return "?" + urlencode({key: value for key, value in asdict(self).items() if value})
