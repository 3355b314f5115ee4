"""The sets as a table to sort, page through and tick."""

from typing import Any

from dash import html

from crcdash.calibration.run import VALUES, Values
from crcdash.reporting.tables import set_columns, sets_table, with_worst_miss
from crcdash.web.page import PageContext
from crcdash.web.views.set_details import origin_of
from crcdash.web.widgets import link, muted, table, tick

_ROWS = 10


def paged_sets(context: PageContext, kinds: tuple[Values, ...] = VALUES) -> list[Any]:
    """Ticking a row selects it, so the rows are those that pass every other rule."""
    run, address = context.run, context.address
    sets = context.selected.without_ids().sets
    if sets.empty:
        return [muted("No set passes these filters.")]
    columns = set_columns(run, kinds)
    sort = address.choice("sort", [*columns, *(f"-{column}" for column in columns)])
    if "worst_miss" in sort:
        key = with_worst_miss(run, sets[run.columns("simulated")])["worst_miss"]
    else:
        key = sets[sort.lstrip("-")]
    first = int(address.number("first", 0, 0, (len(sets) - 1) // _ROWS * _ROWS))
    order = key.sort_values(ascending=sort[0] != "-", kind="stable").index
    page = sets.loc[order[first : first + _ROWS]]

    def header(column: str, text: str) -> html.A:
        arrow = {column: " ↑", f"-{column}": " ↓"}.get(sort, "")
        by = f"-{column}" if sort == column else column
        return link(text + arrow, address.changed(sort=by, first=""), title=column)

    rows, texts = [], sets_table(run, page, kinds).rows
    for (name, *cells), row in zip(texts, page.itertuples(), strict=True):
        is_ticked = row.Index in context.selected.selection.ids
        box = tick(f"Select set {name}", context.selecting().toggled("ids", name), is_ticked)
        number = link(name, address.changed(view="front", set=name), "to-top")
        origin = origin_of(run, row.source, row.criterion, row.replication)
        rows.append([[box, number], origin, *cells])
    following = first + _ROWS if first + _ROWS < len(sets) else first
    pager = [
        link("‹ Previous", address.changed(first=max(first - _ROWS, 0)), "button"),
        html.Span(f"{first + 1:,}–{first + len(page):,} of {len(sets):,}", className="muted"),
        link("Next ›", address.changed(first=following), "button"),
    ]
    headers = ["Set", "From", *(header(*each) for each in columns.items())]
    return [table("Parameter sets", headers, rows), html.Div(pager, className="row")]
