"""The scale on which an output is modelled."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from crcdash.arrays import Arrays, Floats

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

    kind = "logit"

    def to_arrays(self) -> Arrays:
        return _arrays_of(self)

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


@dataclass(frozen=True)
class Warp:
    """A scale for an output of any sign or size, whose noise is left to the process to find."""

    kind: Literal["none", "log", "asinh", "proportion"]
    scale: float
    """Outputs are divided by it first. For the log of a negative output, it is negative."""
    shift: float = 0.0
    """Added next, so that zero has a logarithm."""
    floor: float = -np.inf
    """The lowest prediction with no transform. The other scales keep their sign by themselves."""

    @classmethod
    def candidates(cls, outputs: Floats) -> list[Self]:
        """The scales that these outputs could be put on, the plainest first."""
        outputs = outputs[np.isfinite(outputs)]
        sizes = np.abs(outputs[outputs != 0])
        floor = 0.0 if (outputs >= 0).all() else -np.inf
        found = [cls("none", float(outputs.std() or sizes.max(initial=0) or 1), floor=floor)]
        # A logarithm would make a cliff of many zeros.
        if len(set(outputs)) < 3 or len(sizes) < 0.7 * len(outputs):
            return found
        usual = float(np.median(sizes))
        if outputs.min() < 0 < outputs.max():
            return [*found, cls("asinh", usual / 3)]
        shift = float(np.quantile(sizes, 0.05)) / 2 if len(sizes) < len(outputs) else 0.0
        found.append(cls("log", usual if outputs.max() > 0 else -usual, shift / usual))
        if outputs.min() >= 0 and 0.2 < outputs.max() <= 1:
            found.append(cls("proportion", 1.0, max(shift, 1e-3 * min(usual, 0.1))))
        return found

    def to_arrays(self) -> Arrays:
        return _arrays_of(self)

    def forward(self, outputs: Floats) -> Floats:
        values = outputs / self.scale
        if self.kind in ("none", "asinh"):
            return values if self.kind == "none" else np.arcsinh(values)
        # Later simulations may fall outside the range that the scale was chosen for.
        logs = np.log(np.maximum(values, 0) + (self.shift or 1e-12 * (values <= 0)))
        return logs if self.kind == "log" else logs - np.log(np.maximum(1 - values, 0) + self.shift)

    def inverse(self, latent: Floats) -> Floats:
        if self.kind == "none":
            return np.maximum(self.scale * latent, self.floor)
        latent = np.clip(latent, -300, 300)
        if self.kind == "asinh":
            return self.scale * np.sinh(latent)
        if self.kind == "log":
            return self.scale * np.maximum(np.exp(latent) - self.shift, 0)
        return np.clip((1 + 2 * self.shift) / (1 + np.exp(-latent)) - self.shift, 0, 1)

    def sampling_variance(self, outputs: Floats) -> Floats:
        return np.zeros_like(outputs)


Transform = PercentLogit | Warp


def _arrays_of(transform: Transform) -> Arrays:
    named = {name: value for name, value in vars(transform).items() if name != "kind"}
    return {
        name: np.array(value) for name, value in (named | {"transform": transform.kind}).items()
    }


def transform_from(arrays: Arrays) -> Transform:
    kind = arrays["transform"].item()
    if kind == PercentLogit.kind:
        return PercentLogit(arrays["resolution"].item(), arrays["pseudo_count"].item())
    floor = float(arrays.get("floor", -np.inf))  # older runs have none
    return Warp(kind, arrays["scale"].item(), arrays["shift"].item(), floor)
