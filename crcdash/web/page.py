"""What a page is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from crcdash.calibration.run import Run
from crcdash.reporting.selected import Pool, Selected, summary_pool
from crcdash.study.criteria import Criterion
from crcdash.web.address import Address
from crcdash.web.run_service import RunService
from crcdash.web.selecting import selected_at

Content = dict[str, Any]
"""By name: a figure for each `graph` of a layout, and children for each `slot`."""
Event = dict[str, Any]
"""What `assets/figures.js` reports: the `figure`, a `kind`, and that kind's details."""


@dataclass(frozen=True)
class PageContext:
    service: RunService
    address: Address

    @cached_property
    def run(self) -> Run:
        return self.service.run(self.address["run"])

    @cached_property
    def selected(self) -> Selected:
        # There is nothing to trade off among fits, so choosing starts from the front.
        usual: dict[str, Pool] = {
            "": "all",
            "front": "all",
            "choose": "front",
            "fits": "fits" if len(self.run.fits) else "front",
        }
        pool = usual.get(self.address["view"], summary_pool(self.run))
        return selected_at(self.address, self.run, pool)

    @property
    def measure(self) -> Criterion:
        """The criterion in whose terms misfits are shown."""
        return self.address.choice("measure", self.run.study.criteria)

    def selecting(self, **rules: object) -> Address:
        """A rule is about the sets on show, so every view goes on to show those."""
        return self.address.changed(sets=self.selected.pool, **rules)


@dataclass(frozen=True)
class Page:
    """The layout is made once. The content is made again whenever the address changes."""

    layout: Callable[[PageContext], Any]
    content: Callable[[PageContext], Content] = lambda _: {}
    react: Callable[[PageContext, Event], Address | None] = lambda *_: None
