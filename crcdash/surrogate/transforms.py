"""The scale on which an output is modelled."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats


@dataclass(frozen=True)
class PercentLogit:
    """The logit of a percentage. Predictions then stay positive, as Poisson deviance needs."""

    correction: float
    """Half a count, in percent. It gives a count of zero a finite logit."""

    def forward(self, percent: Floats) -> Floats:
        return np.log((percent + self.correction) / (100 - percent + self.correction))

    def inverse(self, logits: Floats) -> Floats:
        return 100 / (1 + np.exp(-logits))
