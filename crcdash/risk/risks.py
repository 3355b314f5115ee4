"""A column of predicted risks, as shares of 1."""

from collections.abc import Mapping

import numpy as np

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.io.tables import Table, cell_text
from crcdash.risk.columns import Numbers, numbers_in
from crcdash.risk.discrimination import c_statistic
from crcdash.risk.ranked import Ranked

_SURELY_NO_SHARE = 1.5
"""A judgement: a share may stray just above 1, as a linear model's does, but not so far."""
_MAX_RATIO_ON_ONE_SCALE, _MIN_RATIO_ON_TWO_SCALES = 5, 20
"""Between two models' means. Shares beside percentages give about 100. The limits are judgements,
and between them the user is asked."""


def risk_numbers(table: Table, header: str) -> Numbers:
    found = numbers_in(table, header, may_have_unit=False)
    if found.unreadable.any():
        row = int(found.unreadable.argmax())
        text = cell_text(table.cells[header].iloc[row])[:40]
        problem = f"{text!r} is not a number, or not written like the others"
        remedy = "correct it, or leave it empty"
        raise table.error(table.cells.index[row], header, f"{problem}; {remedy}")
    return found


def percent_columns(
    numbers: Mapping[str, Numbers], percent: bool | tuple[str, ...]
) -> tuple[str, ...]:
    """The columns whose bare numbers are percentages, by their header or by the user's word.

    True stands for every column but those that are plainly shares of 1 beside the others.
    """
    if percent is True:
        means = {header: _mean(found) for header, found in numbers.items()}
        return tuple(h for h in numbers if not _holds_shares(h, numbers[h], means))
    return tuple(
        header
        for header, found in numbers.items()
        if header in (percent or ()) or ("%" in header and (found.values > 1).any())
    )


def _mean(found: Numbers) -> float:
    possible = found.values[(found.values >= 0) & (found.values <= 100)]
    return float(possible.mean()) if len(possible) else 0.0


def _holds_shares(header: str, found: Numbers, means: Mapping[str, float]) -> bool:
    if "%" in header or found.has_percent_sign.any() or np.mean(found.values > 1) > 0.01:
        return False
    highest = max(means.values())
    if highest <= _MAX_RATIO_ON_ONE_SCALE * means[header]:
        return False
    if highest < _MIN_RATIO_ON_TWO_SCALES * means[header]:
        problem = "could be percentages or shares of 1; name the columns that are percentages"
        raise InputError({header: f"{problem} (--percent-column)"})
    return True


def read_risks(
    table: Table, header: str, found: Numbers, is_percent: bool, outcomes: np.ndarray
) -> Floats:
    """NaN where a risk is missing. Some may lie outside 0 to 1, but not most."""
    risks: Floats
    if is_percent:
        risks = found.values / 100
    elif found.has_percent_sign.any():
        if len(bare := table.cells.index[~found.has_percent_sign & (np.abs(found.values) > 0)]):
            problem = "has no % sign, as other risks have; add it, or say that all are percentages"
            raise table.error(bare[0], header, f"{problem} (--percent)")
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
    ranking = f" Only their order can be judged: the c statistic is {c.value:.3f}."
    problem = (
        f"runs from {scores.min():g} to {scores.max():g}, mostly outside 0 to 1, so it holds "
        f"scores and not risks.{ranking if c.is_known else ''} If they are log odds, give "
        "1 / (1 + exp(-score))"
    )
    raise InputError({place: problem})
