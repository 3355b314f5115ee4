"""Names for the kinds of array that pass between layers."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Arrays = dict[str, np.ndarray]
