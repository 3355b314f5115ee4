"""The targets as the run used them: their groups, limits and noise, against the designs' range."""

from typing import Any

from crcdash.reporting.tables import targets_table
from crcdash.reporting.verdict import limits_explained
from crcdash.web.page import Page, PageContext
from crcdash.web.widgets import card, cautions, download, table


def _layout(context: PageContext) -> list[Any]:
    listed = targets_table(context.run)
    parts = cautions(context.run), table("Targets", listed.headers, listed.rows)
    about = f"An objective is the sum of its targets' misfits. {limits_explained(context.run)}"
    csv = download("CSV", context.address, "targets.csv")
    return [card("Targets and their limits", *parts, about=about, beside=csv)]


VIEW = Page(_layout)
