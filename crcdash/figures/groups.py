"""Sets that are drawn alike."""

from dataclasses import dataclass

import pandas as pd

from crcdash.figures.style import BACKDROP, GROUP_COLOURS, GROUP_LABELS
from crcdash.runs.selected import Selected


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
    """Each criterion's front points and the fits, after the whole in grey if they are only part."""
    sets = selected.sets
    is_fit = sets["source"] == "fit"
    groups = [
        Group(
            GROUP_LABELS[key],
            colour,
            sets[is_fit if key == "fits" else ~is_fit & (sets["criterion"] == key)],
        )
        for key, colour in GROUP_COLOURS.items()
    ]
    backdrop = [Group("All sets", BACKDROP, selected.whole)] if selected.is_partial else []
    return backdrop + [group for group in groups if len(group.sets)]
