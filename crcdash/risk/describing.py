"""What sets a cluster apart, in words."""

import math
from collections.abc import Sequence

import numpy as np

from crcdash.arrays import Flags
from crcdash.risk.features import Feature
from crcdash.wording import percent, quantity

_MAX_TRAITS = 4
"""A judgement: a longer description is not read at a glance."""
_MIN_DISTANCE = 0.35
"""From everybody's average, in standard deviations. A judgement: less would name slight traits."""


def described(features: Sequence[Feature], members: Flags) -> str:
    if members.all():
        return "everybody"
    if not members.any():
        return "a few unusual people"
    traits = [
        (_category_trait if feature.categories else _number_trait)(feature, members)
        for feature in features
    ]
    strongest = sorted(range(len(traits)), key=lambda at: -traits[at][0])[:_MAX_TRAITS]
    words = [traits[at][1] for at in sorted(strongest) if traits[at][0] >= _MIN_DISTANCE]
    return "; ".join(words) or "near the average on every feature"


def _number_trait(feature: Feature, members: Flags) -> tuple[float, str]:
    """High or low, with the middle half of the members' values."""
    everybody = feature.values[~feature.missing]
    values = feature.values[members & ~feature.missing]
    if not len(values):
        return math.inf if len(everybody) else 0, f"{feature.name} missing"
    # By rank, which an outlier cannot sway. Ranks have a standard deviation of 1 / sqrt(12).
    ordered = np.sort(everybody)
    ranks = (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2
    distance = ((ranks / len(ordered)).mean() - 0.5) * math.sqrt(12)
    ends = dict.fromkeys(map(quantity, np.quantile(values, [0.25, 0.75], method="nearest")))
    side = "high" if distance > 0 else "low"
    return abs(distance), f"{side} {feature.name} ({' to '.join(ends)})"


def _category_trait(feature: Feature, members: Flags) -> tuple[float, str]:
    codes, count = feature.values.astype(np.int64), len(feature.categories)
    usual = np.bincount(codes, minlength=count) / len(codes)
    shares = np.bincount(codes[members], minlength=count) / members.sum()
    commonest = np.argsort(-shares, kind="stable")
    # As few categories as hold four in five members.
    named = np.sort(commonest[: min(int(shares[commonest].cumsum().searchsorted(0.8)) + 1, 3)])
    share, overall = shares[named].sum(), usual[named].sum()
    words = f"{feature.name} = {' or '.join(feature.categories[code] for code in named)}"
    if share >= 0.995:
        # Holding a category alone is worth saying, even if most people are in it.
        return max(math.sqrt(max(1 - overall, 0) / overall), 0.5 if overall < 0.97 else 0), words
    distance = (share - overall) / math.sqrt(max(overall * (1 - overall), 1e-9))
    return distance, f"{words} ({percent(share)})"
