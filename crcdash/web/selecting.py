"""A selection as fields of the address, and as the events of figures that change it."""

from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

import numpy as np

from crcdash.analysis.fronts import evenly_thinned
from crcdash.analysis.selection import Range, Region, Selection
from crcdash.calibration.run import Run
from crcdash.reporting.selected import POOLS, Pool, Selected
from crcdash.web.address import Address, finite_numbers

RULES = ("criterion", "replication", "ranges", "region", "ids")
_MAX_CORNERS = 60  # a judgement: a faithful lasso, against the length of the address


def selected_at(address: Address, run: Run, default_pool: Pool) -> Selected:
    numeric = set(run.explorable.select_dtypes(float))
    criteria: list[str] = ["", *run.study.criteria]
    selection = Selection(
        criterion=address.choice("criterion", criteria),
        replication=int(address.number("replication", 0, 0, run.study.settings.replications)),
        ranges=tuple(_ranges(address["ranges"], numeric)),
        region=_region(address["region"], numeric),
        ids=tuple(address.whole_numbers("ids")),
    )
    return Selected(run, address.choice("sets", POOLS, default_pool), selection)


def _ranges(text: str, columns: set[str]) -> Iterable[Range]:
    for column, _, ends in (part.partition(":") for part in text.split(";")[:100]):
        if unquote(column) in columns and len(numbers := finite_numbers(ends)) == 2:
            yield Range(unquote(column), *sorted(numbers))


def ranges_text(ranges: Iterable[Range]) -> str:
    return ";".join(f"{quote(r.column)}:{r.low:.6g},{r.high:.6g}" for r in ranges)


def _region(text: str, columns: set[str]) -> Region | None:
    scale, names, across, up = [*text.split(";"), "", "", ""][:4]
    named, xs, ys = [*map(unquote, names.split(","))], finite_numbers(across), finite_numbers(up)
    if len(named) not in (2, 4) or not columns.issuperset(named) or not 3 <= len(xs) == len(ys):
        return None
    planes = tuple(zip(named[::2], named[1::2], strict=True))
    return Region(planes, tuple(xs), tuple(ys), scale == "log")


def region_text(
    xs: Sequence[float], ys: Sequence[float], planes: tuple[tuple[str, str], ...], log: bool
) -> str:
    """For a box or lasso whose corners a figure has reported."""
    corners = evenly_thinned(np.array([xs, ys], float).T, _MAX_CORNERS)
    lists = [",".join(f"{value:.5g}" for value in axis) for axis in corners.T]
    names = ",".join(quote(name) for plane in planes for name in plane)
    return ";".join(["log" if log else "linear", names, *lists])
