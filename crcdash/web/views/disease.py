"""What the selected sets mean for the disease."""

from typing import Any

from crcdash.figures.disease import MOST_SETS, cancer_bands, prevalence_bands
from crcdash.figures.groups import groups_of
from crcdash.web.visit import Content, Page, Visit
from crcdash.web.widgets import card, graph, slot


def _layout(_: Visit) -> list[Any]:
    return [
        card(
            "Prevalence by age",
            graph("prevalence", "Prevalence by age and sex"),
            about="From the exact engine, with no screening. A target is a mean over its ages, so "
            "sets that meet it equally well can still disagree at any one age.",
            beside=slot("showing", "muted"),
        ),
        card(
            "Cancer",
            graph("cancer", "Cancer incidence, lifetime risk and dwell time"),
            about="Incidence counts cancers when they arise, some years before diagnosis. Lifetime "
            "risk runs to age 100. Dwell time decides how often screening is worthwhile. Boxes "
            "hold 50% of sets, and whiskers 95%.",
        ),
    ]


def _content(visit: Visit) -> Content:
    groups = groups_of(visit.selected)
    each = MOST_SETS // max(len(groups), 1)
    thinned = f", thinned to {each} of each colour" * any(len(g.sets) > each for g in groups)
    return {
        "prevalence": prevalence_bands(groups, visit.run.study.used_targets),
        "cancer": cancer_bands(groups, visit.run.study.life_table),
        "showing": visit.selected.in_words + thinned,
    }


VIEW = Page(_layout, _content)
