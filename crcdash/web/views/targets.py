"""The targets as the run used them: their groups, limits and noise, against the designs' range."""

from typing import Any

from crcdash.reporting.tables import targets_table
from crcdash.reporting.verdict import limits_explained
from crcdash.web.page import Page, Visit
from crcdash.web.widgets import card, cautions, download, table


def _layout(visit: Visit) -> list[Any]:
    listed = targets_table(visit.run)
    return [
        card(
            "Targets and their limits",
            cautions(visit.run),
            table("Targets", listed.headers, listed.rows),
            about=f"An objective is the sum of its targets' misfits. {limits_explained(visit.run)}",
            beside=download("CSV", visit.address, "targets.csv"),
        )
    ]


VIEW = Page(_layout)
