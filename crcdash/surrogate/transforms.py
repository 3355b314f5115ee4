"""The scale on which an output is modelled."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats

# A person is counted once for each year with a lesion, so counts vary more than binomial ones.
# Held-out errors hardly change between 5 and 12.
_OVERDISPERSION = 8


@dataclass(frozen=True)
class PercentLogit:
    """The logit of a percentage that comes from counting."""

    resolution: float
    """One count, in percent."""
    pseudo_count: float = 0.5
    """Added to each count, so that zero has a logit. More of it flattens the smallest values."""

    def forward(self, percent: Floats) -> Floats:
        shift = self.pseudo_count * self.resolution
        return np.log((percent + shift) / (100 - percent + shift))

    def inverse(self, logits: Floats) -> Floats:
        """Predictions stay above zero, as Poisson deviance needs."""
        shift = self.pseudo_count * self.resolution
        percent = (100 + 2 * shift) / (1 + np.exp(-logits)) - shift
        return np.clip(percent, min(self.resolution, 1) / 100, 100)

    def sampling_variance(self, percent: Floats) -> Floats:
        """The rough variance of each logit, so that small counts do not blur the whole fit."""
        counts = np.minimum(percent, 100 - percent) / self.resolution + _OVERDISPERSION / 2
        return _OVERDISPERSION * counts / (counts + self.pseudo_count) ** 2
