"""A column of predicted risks, as shares of 1."""

import numpy as np

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.riskcheck.columns import cell_text, numbers_in
from crcdash.riskcheck.discrimination import c_statistic
from crcdash.riskcheck.ranked import Ranked
from crcdash.tables import Table

_SURELY_NO_SHARE = 1.5


def read_risks(table: Table, header: str, percent: bool, outcomes: np.ndarray) -> Floats:
    """NaN where a risk is missing. Some may lie outside 0 to 1, but not most."""
    found, lines = numbers_in(table, header, may_have_unit=False), table.cells.index
    for row in np.flatnonzero(found.unreadable)[:1]:
        text = cell_text(table.cells[header].iloc[row])[:40]
        problem = f"{text!r} is not a number, or not written like the others"
        raise table.error(lines[row], header, f"{problem}; correct it, or leave it empty")
    risks: Floats
    if percent or ("%" in header and (found.values > 1).any()):
        risks = found.values / 100
    elif found.has_percent_sign.any():
        for row in np.flatnonzero(~found.has_percent_sign & (np.abs(found.values) > 0))[:1]:
            problem = "has no % sign, as other risks have; add it, or say that all are percentages"
            raise table.error(lines[row], header, f"{problem} (--percent)")
        risks = found.values / 100
    else:
        risks = found.values
        _refuse_unmarked_percentages(f"{table.source}, column {header}", risks)
    _refuse_scores(f"{table.source}, column {header}", risks, outcomes)
    return risks


def _refuse_unmarked_percentages(place: str, risks: Floats) -> None:
    """Leaving out those above 1 would read the rest as a hundred times too large."""
    known = risks[np.isfinite(risks)]
    is_above = known > _SURELY_NO_SHARE
    is_common = is_above.sum() > max(1, 0.01 * len(known)) or is_above.sum() > len(known) / 2
    if is_common and np.mean((known >= 0) & (known <= 100)) > 0.95:
        problem = (
            f"runs from {known.min():g} to {known.max():g}, and a risk lies between 0 and 1; "
            "if these are percentages, say so (--percent)"
        )
        raise InputError({place: problem})


def _refuse_scores(place: str, risks: Floats, outcomes: np.ndarray) -> None:
    known = np.isfinite(risks) & (outcomes >= 0)
    scores = risks[known]
    if ((scores < 0) | (scores > 1)).sum() <= len(scores) / 2:
        return
    ranks = np.unique(scores, return_inverse=True)[1] / len(scores)
    c = c_statistic(Ranked.of(ranks, outcomes[known] == 1))
    ranking = f" Only their order can be judged: the c statistic is {c.value:.3f}." * c.is_known
    problem = (
        f"runs from {scores.min():g} to {scores.max():g}, mostly outside 0 to 1, so it holds "
        f"scores and not risks.{ranking} If they are log odds, give 1 / (1 + exp(-score))"
    )
    raise InputError({place: problem})
