"""Observed against predicted within subgroups of people."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats, Ints
from crcdash.riskcheck.counts import count_p_value
from crcdash.riskcheck.describing import quantity
from crcdash.riskcheck.estimates import holm, wilson
from crcdash.riskcheck.features import MISSING_LABEL, Feature
from crcdash.riskcheck.ranked import Ranked, sort_keys

_MOST_VALUES_KEPT_APART = 5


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
    if len(distinct) > _MOST_VALUES_KEPT_APART:
        tops = np.unique(known[[len(known) // 3, 2 * len(known) // 3, -1]])
    bottoms = [known[0], *distinct[distinct.searchsorted(tops[:-1], "right")]]
    ranges = (dict.fromkeys(map(quantity, ends)) for ends in zip(bottoms, tops, strict=True))
    names = (*map(" to ".join, ranges), MISSING_LABEL)
    # NaN sorts last, into the subgroup of the missing.
    codes = tops.searchsorted(feature.values)
    return Partition(codes, names, tuple(f"{feature.name} {name}" for name in names))


def subgroup_table(model: Model, partitions: Sequence[Partition]) -> pd.DataFrame:
    """A row for each subgroup that has people. `p_adjusted` corrects for the number of rows."""
    table = pd.DataFrame([row for partition in partitions for row in _rows(model, partition)])
    low, high = wilson(table["observed_rate"], table["n"])
    return table.assign(
        rate_low=low,
        rate_high=high,
        mean_error=table["observed_rate"] - table["mean_risk"],
        p_adjusted=holm(table["p"].to_numpy()),
    )


def _rows(model: Model, partition: Partition) -> Iterator[dict[str, object]]:
    parts = zip(partition.names, partition.descriptions, model.divided(partition), strict=True)
    for name, description, people in parts:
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
