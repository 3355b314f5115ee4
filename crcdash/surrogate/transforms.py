"""The scale on which an output is modelled."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats

# A person is counted once for each year with a lesion, so counts vary more than binomial ones.
# Held-out errors hardly change between 5 and 12.
_OVERDISPERSION = 8


@dataclass(frozen=True)
class PercentLogit:
    """The logit of a percentage. Predictions then stay positive, as Poisson deviance needs."""

    correction: float
    """Half a count, in percent. It gives a count of zero a finite logit."""

    def forward(self, percent: Floats) -> Floats:
        return np.log((percent + self.correction) / (100 - percent + self.correction))

    def inverse(self, logits: Floats) -> Floats:
        return 100 / (1 + np.exp(-logits))

    def sampling_variance(self, percent: Floats) -> Floats:
        """The rough variance of each logit, so that small counts do not blur the whole fit."""
        counts = np.minimum(percent, 100 - percent) / (2 * self.correction)
        return _OVERDISPERSION / (counts + 0.5 + _OVERDISPERSION / 2)
