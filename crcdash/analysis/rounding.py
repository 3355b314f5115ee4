"""Finding how coarsely a model's outputs were rounded."""

import numpy as np

from crcdash.arrays import Flags, Floats

_MIN_VALUES = 5
_DIGITS = 6


def rounding_step(outputs: Floats) -> float:
    """The largest power of ten that the values are multiples of, or 0.

    Some programs keep the digits of values that would round to nothing, so those may differ.
    """
    sizes = np.abs(outputs[np.isfinite(outputs)])
    if len(set(sizes)) < 2:
        return 0.0
    top = int(np.floor(np.log10(sizes.max())))
    for step in 10.0 ** np.arange(top, top - _DIGITS, -1):
        is_whole = np.abs(sizes / step - np.round(sizes / step)) < 1e-6
        large = sizes >= step / 2
        if large.sum() >= _MIN_VALUES and is_whole[large].all() and is_whole.mean() > 0.8:
            return float(step)
    return 0.0


def is_between_steps(low: Floats, high: Floats, steps: Floats) -> Flags:
    """Whether no multiple of its step lies within a target's limits."""
    safe = np.where(steps > 0, steps, 1)
    return (steps > 0) & (np.ceil(low / safe - 1e-9) > np.floor(high / safe + 1e-9))
