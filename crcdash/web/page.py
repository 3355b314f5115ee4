"""What a page is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NotRequired, TypeAlias, TypedDict

from dash.development.base_component import Component

from crcdash.calibration.run import Run
from crcdash.reporting.figures.style import Spec
from crcdash.reporting.selected import Pool, Selected, summary_pool
from crcdash.study.criteria import Criterion
from crcdash.web.address import Address
from crcdash.web.run_service import RunService
from crcdash.web.selecting import selected_at

Children: TypeAlias = Component | str | Sequence["Children"] | None
Content: TypeAlias = dict[str, Spec | Children]
"""By name: a figure for each `graph` of a layout, and children for each `slot`."""


class Click(TypedDict):
    """A click on a point or a cell, as `assets/figures.js` reports it.

    Attributes:
        figure: The name of the `graph`.
        id: The first item of the point's `customdata`, if it has any.
        x, y: Its place on the axes, which is text on an axis of categories. In 3-D there is none.
    """

    kind: Literal["click"]
    figure: str
    id: float | None
    x: NotRequired[float | str]
    y: NotRequired[float | str]


class Drag(TypedDict):
    """A box or a lasso, as `assets/figures.js` reports it.

    Attributes:
        figure: The name of the `graph`.
        panel: Which of its panels, from 0.
        xs, ys: The corners, in the axes' units.
    """

    kind: Literal["region"]
    figure: str
    panel: int
    xs: list[float]
    ys: list[float]


Event: TypeAlias = Click | Drag


def clicked_id(event: Event) -> int | None:
    return int(event["id"]) if event["kind"] == "click" and event["id"] is not None else None


@dataclass(frozen=True)
class PageContext:
    """What a page is drawn from: the runs, and the address that says what to show of them."""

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
    """A page, or a view of a run, as three functions of its `PageContext`.

    Attributes:
        layout: Gives the frame, with named graphs and slots. It is called once.
        content: Gives what fills them. It is called whenever the address changes.
        react: Gives the address to which an event in a figure leads, or None to stay.
    """

    layout: Callable[[PageContext], Sequence[Component | None]]
    content: Callable[[PageContext], Content] = lambda _: {}
    react: Callable[[PageContext, Event], Address | None] = lambda *_: None
