"""Simulating a user's own model on the workers, through the ledger."""

import math
from functools import partial
from statistics import median

import numpy as np

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.fingerprint import fingerprint
from crcdash.headers import column_name
from crcdash.runs.context import Context
from crcdash.runs.jobs import Chunk, Job, single
from crcdash.runs.ledger import Ledger
from crcdash.simulators.own.calls import Outcome, timed_out
from crcdash.simulators.own.model import Program
from crcdash.simulators.protocol import Streams
from crcdash.study.fields import suggestion

_SECONDS_A_CHUNK = 0.2
_OVERHEAD_SECONDS = 3e-4
_TIMED_OUT = timed_out(1)[:-3]


def seeds_of(streams: Streams) -> list[int]:
    """Seeds that R's `set.seed` takes too."""
    return (streams % np.uint64(2**31 - 1) + np.uint64(1)).tolist()


def known_seconds(model: Program, ledger: Ledger) -> float | None:
    """What a simulation took when this model was last timed."""
    check = ledger.check_for(_check_key(model))
    return check["seconds"] + _OVERHEAD_SECONDS if check else None


def _check_key(model: Program) -> str:
    return fingerprint(model.identity, [parameter.name for parameter in model.parameters])


def _names_for(target: str, outcome: Outcome) -> list[str]:
    """The output of just this name, or else those that differ only in case and spacing."""
    if target in outcome.outputs:
        return [target]
    return [name for name in outcome.outputs if column_name(name) == column_name(target)]


class Laboratory:
    def __init__(self, context: Context, model: Program) -> None:
        self.failures: list[tuple[Floats, str]] = []
        self._context, self._model = context, model
        self._ledger = Ledger(context.cache.folder)
        self._book: str | None = None
        self._times: list[float] = []
        self._errors_stand: dict[str, bool] = {}

    @property
    def seconds_a_set(self) -> float:
        return median(self._times[-200:] or [_SECONDS_A_CHUNK]) + _OVERHEAD_SECONDS

    def replay(self, stage: str) -> None:
        """Run one old simulation again. Its outputs choose the book, so a change that no hash of
        files can see still leaves the old results unused."""
        if check := self._ledger.check_for(_check_key(self._model)):
            outcome = self._once(stage, check["values"], check["seed"])
            self._open_book(check["values"], check["seed"], outcome)

    def simulate(self, stage: str, sets: Floats, streams: Streams) -> Floats:
        """(sets, targets), with NaN for a simulation that failed."""
        seeds = seeds_of(streams)
        keys = [
            fingerprint(values, seed) for values, seed in zip(sets.tolist(), seeds, strict=True)
        ]
        known = self._recalled(stage, keys, sets, seeds)
        new = list({key: row for row, key in enumerate(keys) if key not in known}.values())

        def job(rows: list[int]) -> Job[None]:
            work = partial(self._model.simulate, sets[rows], [seeds[row] for row in rows])
            outcomes = yield Chunk(work, len(rows) * self.seconds_a_set)
            for row, outcome in zip(rows, outcomes, strict=True):
                known[keys[row]] = outcome
                self._times.append(outcome.seconds)
                if self._book is None:
                    self._open_book(sets[row].tolist(), seeds[row], outcome)
                    rows = [row for row, key in enumerate(keys) if key in known]
            # Until something works, the fault may lie with the machine, and nothing is kept.
            if self._book:
                self._ledger.record(self._book, {keys[row]: known[keys[row]] for row in rows})

        a_worker = math.ceil(len(new) / self._context.workers.count)
        size = max(min(int(_SECONDS_A_CHUNK / self.seconds_a_set), a_worker), 1)
        self._context.run(stage, (job(new[at : at + size]) for at in range(0, len(new), size)))
        return np.array(
            [self._read(values, known[key]) for values, key in zip(sets, keys, strict=True)]
        )

    def _recalled(
        self, stage: str, keys: list[str], sets: Floats, seeds: list[int]
    ) -> dict[str, Outcome]:
        """What the ledger holds, less failures whose cause may have gone: another time limit, or an
        error that does not come back when one of its kind is tried again."""
        known = self._ledger.outcomes(self._book, keys) if self._book else {}
        for row, key in enumerate(keys):
            if key not in known or not (failure := known[key].failure):
                continue
            if failure.startswith(_TIMED_OUT):
                stands = failure == timed_out(self._model.caller.time_limit)
            else:
                if (kind := failure.partition(":")[0]) not in self._errors_stand:
                    self._errors_stand[kind] = bool(
                        self._once(stage, sets[row].tolist(), seeds[row]).failure
                    )
                stands = self._errors_stand[kind]
            if not stands:
                del known[key]
        return known

    def _once(self, stage: str, values: list[float], seed: int) -> Outcome:
        work = partial(self._model.simulate, np.array([values]), [seed])
        return self._context.run(stage, [single(Chunk(work, 0))])[0][0]

    def _open_book(self, values: list[float], seed: int, outcome: Outcome) -> None:
        if not any(map(math.isfinite, outcome.outputs.values())):
            return
        # The last digits may depend on the order of a sum.
        digits = {name: f"{value:.10g}" for name, value in outcome.outputs.items()}
        self._book = fingerprint(_check_key(self._model), values, seed, digits)
        self._times.append(outcome.seconds)
        check = {"values": values, "seed": seed, "seconds": outcome.seconds}
        self._ledger.set_check(_check_key(self._model), check)
        self._check_names(outcome)

    def _check_names(self, outcome: Outcome) -> None:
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

    def _read(self, values: Floats, outcome: Outcome) -> Floats:
        targets = self._model.targets
        row = np.array(
            [
                outcome.outputs[names[0]] if (names := _names_for(t.key, outcome)) else np.nan
                for t in targets
            ]
        )
        row[~np.isfinite(row)] = np.nan
        lacking = [
            t.key
            for t, value in zip(targets, row, strict=True)
            if t.use == "fit" and np.isnan(value)
        ]
        if lacking:
            self.failures.append(
                (values, outcome.failure or f"Returned no finite number for {lacking[0]}")
            )
            row[:] = np.nan
        return row
