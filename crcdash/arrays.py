"""The kinds of array that pass between layers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Arrays = dict[str, np.ndarray]
Streams = NDArray[np.uint64]


def row_streams(seed: Sequence[int], rows: int) -> Streams:
    """A random stream for each row. A row's stream does not depend on how many rows there are."""
    return np.random.default_rng(seed).integers(2**64, size=rows, dtype=np.uint64)
