"""Sets that are drawn alike."""

from dataclasses import dataclass

import pandas as pd

from crcdash.reporting.figures.style import BACKDROP, GROUP_COLOURS, GROUP_LABELS
from crcdash.reporting.selected import SOURCES, Selected


@dataclass(frozen=True)
class Group:
    label: str
    """Already safe to hand to Plotly."""
    colour: str
    sets: pd.DataFrame

    @property
    def is_backdrop(self) -> bool:
        return self.colour == BACKDROP


def groups_of(selected: Selected) -> list[Group]:
    """Each criterion's front points, the fits and the draws, after the whole in grey if
    they are only part."""
    sets = selected.sets
    labels = GROUP_LABELS | {"posterior": selected.run.posterior_label}
    rows = {key: sets["source"] == source for key, source in SOURCES.items()}
    rows_by_key = {str(key): each for key, each in rows.items()} | {
        key: rows["front"] & (sets["criterion"] == key) for key in selected.run.study.criteria
    }
    groups = [
        Group(labels[k], colour, sets[rows_by_key[k]])
        for k, colour in GROUP_COLOURS.items()
        if k in rows_by_key
    ]
    backdrop = [Group("All sets", BACKDROP, selected.whole)] if selected.is_partial else []
    return backdrop + [group for group in groups if len(group.sets)]
