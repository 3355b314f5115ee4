"""One part of a view. The page makes a card of it, and the report a heading."""

from collections.abc import Sequence
from dataclasses import dataclass

from crcdash.reporting.figures.style import Spec
from crcdash.reporting.tables import TextTable


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    about: str = ""
    figure: Spec | None = None
    tables: Sequence[TextTable] = ()
    notes: Sequence[str] = ()
    is_wide: bool = False
