"""Observed against predicted within subgroups of people."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats, Ints
from crcdash.risk.counts import count_p_value
from crcdash.risk.estimates import holm, wilson
from crcdash.risk.features import MISSING_LABEL, Feature
from crcdash.risk.ranked import Ranked, sort_keys
from crcdash.wording import quantity, rate

_MAX_VALUES_KEPT_APART = 5
"""A judgement: so few values are likely to be grades, which thirds would blur."""
_MIN_PEOPLE_PER_LEVEL, _MAX_LEVELS = 10, 200
"""Judgements: each small level adds a weak test, and makes Holm's correction stricter for all."""


@dataclass(frozen=True)
class Partition:
    codes: Ints
    """Each person's subgroup, as a position in `names`."""
    names: tuple[str, ...]
    descriptions: tuple[str, ...]


@dataclass(frozen=True)
class Model:
    """One column of risks: in the table's order, and ranked."""

    risks: Floats
    order: Ints
    people: Ranked

    @classmethod
    def of(cls, risks: Floats, outcomes: Flags) -> "Model":
        order = np.argsort(sort_keys(risks, outcomes))
        return cls(risks, order, Ranked(np.abs(risks[order]), outcomes[order].astype(np.float64)))

    def divided(self, partition: Partition) -> list[Ranked]:
        return divided(self.people, partition.codes.astype(np.uint8)[self.order], partition)


def divided(people: Ranked, codes: np.ndarray, partition: Partition) -> list[Ranked]:
    """Each subgroup's people, from codes in ranked order."""
    ends = np.bincount(codes, minlength=len(partition.names)).cumsum()
    return [people.where(rows) for rows in np.split(np.argsort(codes, kind="stable"), ends[:-1])]


def by_value(feature: Feature) -> Partition:
    """A subgroup for each category or, of a number, for each third of its values."""
    if feature.categories:
        words = tuple(f"{feature.name} = {name}" for name in feature.categories)
        return Partition(feature.values.astype(np.int64), feature.categories, words)
    known = np.sort(feature.values[~feature.missing])
    distinct = known[np.concatenate(([True], known[1:] > known[:-1]))]
    tops = distinct
    if len(distinct) > _MAX_VALUES_KEPT_APART:
        cuts = known[[len(known) // 3, 2 * len(known) // 3, -1]]
        # A value that spans two cuts stands alone, or it would swallow the values below it.
        spanning = distinct.searchsorted(cuts[1:][cuts[1:] == cuts[:-1]])
        tops = np.union1d(cuts, distinct[spanning[spanning > 0] - 1])
    bottoms = [known[0], *distinct[distinct.searchsorted(tops[:-1], "right")]]
    ranges = (dict.fromkeys(map(quantity, ends)) for ends in zip(bottoms, tops, strict=True))
    names = (*map(" to ".join, ranges), MISSING_LABEL)
    # NaN sorts last, into the subgroup of the missing.
    codes = tops.searchsorted(feature.values)
    return Partition(codes, names, tuple(f"{feature.name} {name}" for name in names))


def subgroup_table(model: Model, partitions: Sequence[Partition]) -> pd.DataFrame:
    """A row for each subgroup that has people. `p_adjusted` corrects for the number of rows."""
    return _table(
        subgroup
        for each in partitions
        for subgroup in zip(each.names, each.descriptions, model.divided(each), strict=True)
    )


def level_table(people: Ranked) -> pd.DataFrame | None:
    """As `subgroup_table`, for each risk that many people share, as a points score's are.

    A decile, a fixed range or the smooth curve may pool levels whose errors cancel.
    """
    edges, fewest = people.tie_edges, max(_MIN_PEOPLE_PER_LEVEL, len(people) / _MAX_LEVELS)
    common = np.flatnonzero(np.diff(edges) >= fewest)
    if len(edges) == 2 or not len(common):
        return None
    levels = [people.where(slice(edges[at], edges[at + 1])) for at in common]
    names = [rate(each.risks[0]) for each in levels]
    return _table((n, f"a risk of {n}", each) for n, each in zip(names, levels, strict=True))


def _table(subgroups: Iterable[tuple[str, str, Ranked]]) -> pd.DataFrame:
    table = pd.DataFrame(_rows(subgroups))
    low, high = wilson(table["observed_rate"], table["n"])
    return table.assign(
        rate_low=low,
        rate_high=high,
        mean_error=table["observed_rate"] - table["mean_risk"],
        p_adjusted=holm(table["p"].to_numpy()),
    )


def _rows(subgroups: Iterable[tuple[str, str, Ranked]]) -> Iterator[dict[str, object]]:
    for name, description, people in subgroups:
        if count := len(people):
            yield {
                "value": name,
                "description": description,
                "n": count,
                "observed": people.events,
                "expected": people.risks.sum(),
                "observed_rate": people.events / count,
                "mean_risk": people.risks.mean(),
                "sd_risk": people.risks.std(ddof=1) if count > 1 else np.nan,
                "min_risk": people.risks[0],
                "max_risk": people.risks[-1],
                "p": count_p_value(people),
            }
