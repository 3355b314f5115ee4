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
    rows: dict[str, pd.Series] = {key: sets["source"] == source for key, source in SOURCES.items()}
    for criterion in selected.run.study.criteria:
        rows[criterion] = rows["front"] & (sets["criterion"] == criterion)
    groups = [Group(labels[k], GROUP_COLOURS[k], sets[rows[k]]) for k in GROUP_COLOURS if k in rows]
    backdrop = [Group("All sets", BACKDROP, selected.whole)] if selected.is_partial else []
    return backdrop + [group for group in groups if len(group.sets)]
