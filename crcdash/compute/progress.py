"""How far a run has come, and how long it has left."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum

Preview = dict[str, list[list[float]]]

# The estimates count for this many seconds of evidence against the pace that is observed.
_TRUST_IN_ESTIMATES = 4.0  # a judgement: a steady time left, against one that adapts quickly


class Stage(Enum):
    """The stages of any work, each with the words that users see."""

    SIMULATING = "Simulating"
    TIMING = "Timing the model"
    DESIGNS = "Simulating designs"
    TRAINING = "Fitting surrogates"
    SEARCH = "Searching"
    REFINING = "Refining surrogates"
    FRONT = "Simulating the front"
    VERIFYING = "Verifying fits"
    POSTERIOR = "Drawing the posterior"
    SENSITIVITY = "Measuring sensitivity"


@dataclass(frozen=True)
class Progress:
    """As it is shown."""

    stage: str
    fraction: float = 0.0
    seconds_left: float | None = None
    stages: tuple[str, ...] = ()
    preview: Preview = field(default_factory=dict)
    """By criterion, the predicted outputs of a thinned front, as it stands."""
    note: str = ""


ProgressSink = Callable[[Progress], None]
"""Called several times a second. It may raise `RunCancelledError` to stop the run."""


class Tracker:
    """Turns each stage's estimated processor seconds into a fraction done and a time left."""

    def __init__(self, sink: ProgressSink, estimates: Mapping[Stage, float], workers: int) -> None:
        self.preview: Preview = {}
        self._note = ""
        self.seconds_by_stage: dict[str, float] = {}
        self._sink = sink
        self._workers = workers
        self._left = dict(estimates)
        self._done = 0.0
        self._stage = next(iter(estimates))
        self._started = self._stage_started = time.monotonic()

    def begin(self, stage: Stage) -> None:
        if stage != self._stage:
            self._left[self._stage] = 0.0
            self._stage, self._stage_started = stage, time.monotonic()
        self.advance(0.0)

    def revise(self, estimates: Mapping[Stage, float], note: str) -> None:
        """Start the count again from better estimates, with a word to the user."""
        self._left, self._note = dict(estimates), note
        self._done, self._started = 0.0, time.monotonic()

    def expect(self, stage: Stage, seconds: float, note: str = "") -> None:
        """A stage has found out how much it has left."""
        self._left[stage], self._note = seconds, note or self._note

    def advance(self, seconds: float) -> None:
        """Count work done, in the estimates' seconds, and tell the sink."""
        now = time.monotonic()
        self.seconds_by_stage[self._stage.value] = now - self._stage_started
        self._done += seconds
        self._left[self._stage] = max(self._left.get(self._stage, 0.0) - seconds, 0.0)
        left = sum(self._left.values())
        elapsed = now - self._started + _TRUST_IN_ESTIMATES
        pace = elapsed / (self._done + _TRUST_IN_ESTIMATES * self._workers)
        fraction = self._done / (self._done + left) if self._done else 0.0
        now_in, stages = self._stage.value, tuple(stage.value for stage in self._left)
        self._sink(Progress(now_in, fraction, left * pace, stages, self.preview, self._note))
