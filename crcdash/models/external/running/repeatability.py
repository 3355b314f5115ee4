"""Whether the same set and seed give the same outputs, and if not, why.

Arrays are (sets, targets), with NaN where there was no output.
"""

from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from crcdash.arrays import Flags, Floats
from crcdash.models.external.processes.calls import Outcome

# Noise alone passes this ratio about once in 250 tries with four sets, and 14,000 with eight.
_MAX_NOISE_RATIO = 5


class Simulated(NamedTuple):
    values: list[float]
    seed: int
    outcome: Outcome
    was_cached: bool = False


def is_repeatable(outcome: Outcome) -> bool:
    """Whether it owes nothing to how busy the machine was."""
    return outcome.is_final and not outcome.time_limit


def has_values(rows: Floats) -> Flags:
    return np.asarray(np.isfinite(rows).any(axis=1))


def sample_of(used: list[Simulated], count: int, favoured: Floats | None) -> list[Simulated]:
    """Cached and fresh ones by turns, shuffled so that each has other neighbours than it had."""
    wanted = set() if favoured is None else set(map(tuple, favoured.tolist()))
    shuffled = [used[index] for index in np.random.default_rng(len(used)).permutation(len(used))]
    by_set = {tuple(each.values): each for each in shuffled if is_repeatable(each.outcome)}
    ranked = sorted(by_set.values(), key=lambda each: tuple(each.values) not in wanted)
    cached = [each for each in ranked if each.was_cached]
    fresh = [each for each in ranked if not each.was_cached]
    return [each for pair in zip_longest(cached, fresh) for each in pair if each][:count]


def differ(first: Floats, second: Floats) -> Flags:
    """For each set. The last digits may depend on the order of a sum."""
    return ~np.asarray(np.isclose(first, second, 1e-9, 0, equal_nan=True).all(axis=-1))


def is_cured_alone(suspect: Floats, alone: Floats, alone_again: Floats) -> bool:
    """Whether `suspect` is further from simulations run alone than those are from each other."""
    if not differ(alone, alone_again).any():
        # A single failure may be chance, and is not worth starting again for.
        wrong = differ(suspect, alone)
        return bool((wrong & has_values(suspect)).any() or wrong.sum() > 1)
    errors, noise = (np.nansum((each - alone) ** 2, axis=0) for each in (suspect, alone_again))
    varies = errors + noise > 0
    return bool(2 * (errors > _MAX_NOISE_RATIO**2 * noise).sum() > varies.sum())
