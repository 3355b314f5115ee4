"""Running a user's model on the workers, whatever the cache holds, and reading its outputs."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

import numpy as np

from crcdash.arrays import Floats
from crcdash.compute.context import Context
from crcdash.compute.jobs import Chunk, Job
from crcdash.compute.progress import Stage
from crcdash.errors import InputError
from crcdash.io.headers import column_name
from crcdash.models.external.processes.calls import Outcome
from crcdash.models.external.program import Program
from crcdash.models.external.running.log import append_to_log
from crcdash.models.external.running.versions import Isolation
from crcdash.models.external.running.watched_files import WatchedFiles
from crcdash.study.fields import suggestion

OVERHEAD_SECONDS = 3e-4
_SECONDS_PER_CHUNK = 0.2


def _names_for(target: str, outcome: Outcome) -> list[str]:
    """The output of just this name, or else those that differ only in case and spacing."""
    if target in outcome.outputs:
        return [target]
    return [name for name in outcome.outputs if column_name(name) == column_name(target)]


class SimulationDispatcher:
    def __init__(self, context: Context, model: Program, files: WatchedFiles) -> None:
        self.times: list[float] = []
        self.must_start = False
        """At first a model that cannot start only fails, as it may yet start in its own folder."""
        self._context, self._model, self._files = context, model, files

    @property
    def seconds_per_set(self) -> float:
        return median(self.times[-200:] or [_SECONDS_PER_CHUNK]) + OVERHEAD_SECONDS

    def run(
        self,
        stage: Stage,
        sets: Floats,
        seeds: list[int],
        isolation: Isolation,
        keep: Callable[[dict[int, Outcome]], None] = lambda done: None,
    ) -> list[Outcome]:
        """`keep` is given each chunk's outcomes, by row, as it finishes."""
        outcomes: dict[int, Outcome] = {}
        simulate = partial(
            self._model.simulate, in_place=isolation == "in place", must_start=self.must_start
        )

        def job(rows: slice) -> Job[None]:
            seconds = len(seeds[rows]) * self.seconds_per_set
            results = yield Chunk(partial(simulate, sets[rows], seeds[rows]), seconds)
            self._take_traces(sets[rows], seeds[rows], results)
            outcomes.update(done := dict(enumerate(results, rows.start)))
            keep(done)

        per_worker = math.ceil(len(sets) / self._context.workers.count)
        size = max(min(int(_SECONDS_PER_CHUNK / self.seconds_per_set), per_worker), 1)
        jobs = [job(slice(at, at + size)) for at in range(0, len(sets), size)]
        self._context.run(stage, jobs if isolation == "parallel" else [self._in_turn(jobs)])
        return [outcomes[row] for row in range(len(sets))]

    def _in_turn(self, jobs: list[Job[None]]) -> Job[None]:
        """One at a time, and not while another run of this model is taking its turn."""
        while jobs:
            with self._context.cache.claim(self._model.identity) as is_ours:
                if is_ours:
                    yield from jobs.pop(0)
            if not is_ours:
                yield None

    def _take_traces(self, sets: Floats, seeds: list[int], outcomes: list[Outcome]) -> None:
        entries = []
        for values, seed, outcome in zip(sets.tolist(), seeds, outcomes, strict=True):
            assert outcome.trace
            self._files.note(outcome.trace)
            if said := "\n".join(filter(None, (outcome.trace.printed.rstrip(), outcome.failure))):
                pairs = zip(self._model.parameters, values, strict=True)
                at = ", ".join(f"{parameter.name} = {value}" for parameter, value in pairs)
                entries.append(f"--- seed {seed}, {at}\n{said}\n")
            outcome.trace.printed = ""  # outcomes are held for longer than there is room for this
        if entries and self._context.model_log:
            append_to_log(self._context.model_log, "".join(entries))

    def check_names(self, outcome: Outcome) -> None:
        problems = {}
        for key in (target.key for target in self._model.targets):
            if len(alike := _names_for(key, outcome)) > 1:
                problems[f"targets.{key}"] = (
                    f"could be the output {' or '.join(alike)}; spell it as one of them"
                )
            elif not alike:
                problems[f"targets.{key}"] = (
                    f"is not an output of the model; {suggestion(key, list(outcome.outputs)[:60])}"
                )
        if problems:
            raise InputError(problems)

    def row(self, outcome: Outcome) -> Floats:
        row = np.array(
            [
                outcome.outputs[names[0]] if (names := _names_for(t.key, outcome)) else np.nan
                for t in self._model.targets
            ]
        )
        row[~np.isfinite(row)] = np.nan
        return row

    def rows(self, outcomes: Sequence[Outcome]) -> Floats:
        return np.array(list(map(self.row, outcomes)))
