"""Random draws for the microsimulation, cheap enough to inline in its loops."""

import numpy as np
from numpy.typing import NDArray

from crcdash.arrays import Floats
from crcdash.vectormath import compiled, inlined

Guide = NDArray[np.uint16]

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_GUIDE_CELLS = 4096


@inlined
def skip_ahead(stream: np.uint64, draws: int) -> np.uint64:
    return stream + np.uint64(draws) * _GOLDEN_GAMMA


@inlined
def uniform_pair(stream: np.uint64, draw: int) -> tuple[np.float32, np.float32]:
    """Two uniforms, strictly inside (0, 1), from one draw of SplitMix64 (Steele et al., 2014).

    A draw depends only on the stream and its number, so loops over draws vectorise.
    """
    z = skip_ahead(stream, draw)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return _uniform(z >> np.uint64(40)), _uniform(z & np.uint64(0xFFFFFF))


@inlined
def _uniform(bits: np.uint64) -> np.float32:
    return np.float32(np.int32(bits | np.uint64(1))) * np.float32(2.0**-24)


@compiled
def guide_table(cumulative: Floats) -> Guide:
    """Where `locate` starts looking, for equal cells of the values 0 to `cumulative[-1]`."""
    guide = np.empty(_GUIDE_CELLS + 1, np.uint16)
    step, last = 0, len(cumulative) - 1
    for cell in range(len(guide)):
        while step < last and cumulative[step] * _GUIDE_CELLS < cell * cumulative[-1]:
            step += 1
        guide[cell] = step
    return guide


@inlined
def locate(cumulative: Floats, guide: Guide, value: float) -> np.uint64:
    """The first step whose cumulative total is above `value`, which is below the last total."""
    step = np.uint64(guide[np.uint32(value * (_GUIDE_CELLS / cumulative[-1]))])
    while cumulative[step] <= value:
        step += np.uint64(1)
    return step
