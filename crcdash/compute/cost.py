"""What it takes to evaluate parameter sets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    """Two figures that are kept apart on purpose.

    Attributes:
        seconds_per_set: A guess, for progress estimates alone.
        sets_per_chunk: How many go to a worker at once: about half a second's worth. Seeds, cache
            keys and rounding follow the chunks, so this never comes from a timing.
    """

    seconds_per_set: float = 1e-3
    sets_per_chunk: int = 200

    def times(self, evaluations: int) -> "Cost":
        """For work that evaluates each set this many times."""
        return Cost(self.seconds_per_set * evaluations, max(self.sets_per_chunk // evaluations, 1))

    def chunks(self, sets: int) -> list[slice]:
        return [slice(at, at + self.sets_per_chunk) for at in range(0, sets, self.sets_per_chunk)]
