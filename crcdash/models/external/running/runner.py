"""Simulating a user's own model on the workers, through the cache."""

import math
from dataclasses import replace

import numpy as np

from crcdash.arrays import Floats, Streams
from crcdash.compute.context import Context
from crcdash.compute.progress import Stage
from crcdash.errors import RunFailedError
from crcdash.fingerprint import fingerprint
from crcdash.models.external.processes.calls import Outcome
from crcdash.models.external.program import Program
from crcdash.models.external.running.cache import SimulationCache
from crcdash.models.external.running.dispatch import OVERHEAD_SECONDS, SimulationDispatcher
from crcdash.models.external.running.repeatability import (
    Simulated,
    differ,
    has_values,
    is_cured_alone,
    is_repeatable,
    sample_of,
)
from crcdash.models.external.running.versions import Isolation, ModelVersions, Version
from crcdash.models.external.running.watched_files import WatchedFiles

_SETS_TO_DIAGNOSE = 8

_STALE = "Cached simulations no longer match the model"
_INTERFERING = "Simulations that run at once change each other's results"


class UnsoundResultsError(RunFailedError):
    """Results so far have been discarded. The run can start again with this isolation."""

    def __init__(self, reason: str, isolation: Isolation) -> None:
        super().__init__(reason)
        self.isolation = isolation


def seeds_of(streams: Streams) -> list[int]:
    """Seeds that R's `set.seed` takes too."""
    return (streams % np.uint64(2**31 - 1) + np.uint64(1)).tolist()


def known_seconds(model: Program, cache: SimulationCache) -> float | None:
    """What a simulation took when this model was last timed."""
    seconds = ModelVersions(model, cache).seconds
    return None if seconds is None else seconds + OVERHEAD_SECONDS


def _works(outcome: Outcome) -> bool:
    return any(map(math.isfinite, outcome.outputs.values()))


class SimulationRunner:
    def __init__(self, context: Context, model: Program, isolation: Isolation = "parallel") -> None:
        self.failures: list[tuple[Floats, str]] = []
        self.isolation = isolation
        self._context, self._model = context, model
        self._cache = SimulationCache(context.cache.folder)
        self._versions = ModelVersions(model, self._cache)
        self._version: Version | None = None
        self._files = WatchedFiles(model)
        self.dispatcher = SimulationDispatcher(context, model, self._files)
        self._is_cacheable = True
        self._unchecked: list[Simulated] = []
        self._errors_stand: dict[str, bool] = {}

    def replay(self, stage: Stage) -> None:
        """Take up a cached version of the model, if its files are as they were and one of its
        simulations gives the same again."""
        if not (versions := self._versions.newest_first()):
            return
        states = {each.version_id: self._cache.files(each.version_id) for each in versions}
        changes = {version_id: self._files.changed(each) for version_id, each in states.items()}
        version = min(versions, key=lambda each: len(changes[each.version_id]))
        known = states[version.version_id]
        outcome = self._once(stage, version.values, version.seed, version.isolation)
        if (
            not _works(outcome)
            or self._edited(changes[version.version_id])
            or not self._files.read <= known.keys()
        ):
            return
        self.dispatcher.check_names(outcome)
        if not self._differ(outcome, Outcome(version.outputs)):
            self._version, self.isolation = version, version.isolation
            self.dispatcher.times.append(outcome.seconds)
            self._versions.set_seconds(outcome.seconds)
            for name in [name for name, state in known.items() if not state]:
                self._files.mark_written(name)

    def simulate(self, stage: Stage, sets: Floats, streams: Streams) -> Floats:
        """(sets, targets), with NaN for a simulation that failed."""
        seeds, values = seeds_of(streams), sets.tolist()
        keys = [fingerprint(*pair) for pair in zip(values, seeds, strict=True)]
        known = self._recalled(stage, keys, sets, seeds)
        cached = set(known)
        new = list({key: row for row, key in enumerate(keys) if key not in known}.values())

        def keep(done: dict[int, Outcome]) -> None:
            self._check_sharing()
            rows = [new[index] for index in done]
            for row, outcome in zip(rows, done.values(), strict=True):
                known[keys[row]] = outcome
                self.dispatcher.times.append(outcome.seconds)
                if _works(outcome) and self._is_cacheable and not self._version:
                    self._add_version(values[row], seeds[row], outcome)
                    rows = [row for row, key in enumerate(keys) if key in known]
            # Until something works, the fault may lie with the machine, and nothing is kept.
            if self._version:
                self._cache.record_files(self._version.version_id, self._files.take_unsaved())
                self._cache.record(
                    self._version.version_id, {keys[r]: known[keys[r]] for r in rows}
                )

        self.dispatcher.run(stage, sets[new], [seeds[row] for row in new], self.isolation, keep)
        outputs = self.dispatcher.rows([known[key] for key in keys])
        names = [target.key for target in self._model.targets]
        for row, key in enumerate(keys):
            # Only the targets' outputs are held, as a model may return thousands.
            brief = dict(zip(names, outputs[row].tolist(), strict=True))
            outcome = replace(known[key], outputs=brief, trace=None)
            self._unchecked.append(Simulated(values[row], seeds[row], outcome, key in cached))
            self._note_failure(sets[row], outputs[row], outcome)
        return outputs

    def check_mirror(self, stage: Stage) -> None:
        """A model may reach some of its files by the folder's own path. In a mirror it then fails,
        gives every set the same outputs, or reads a copy of a file that it has since rewritten."""
        self.dispatcher.must_start = True
        tried = [each for each in self._unchecked if not each.outcome.time_limit]
        if self.isolation == "in place" or not tried or any(each.was_cached for each in tried):
            return
        rows = self.dispatcher.rows([each.outcome for each in tried])
        is_outdated = self._files.read_outdated_copy
        if differ(rows, rows[0]).any() and not is_outdated:
            return
        values, seed, outcome, _ = tried[-1]
        in_place = self._once(stage, values, seed, "in place")
        is_cured = _works(in_place) and self._differ(outcome, in_place)
        # One more try in the mirror shows that the difference was not chance.
        if is_cured and (is_outdated or not self._differ(outcome, self._once(stage, values, seed))):
            raise self._unsound("The model works only in its own folder", "in place")

    def check(
        self, stage: Stage, count: int, favoured: Floats | None = None, alone: bool = False
    ) -> None:
        """Simulate afresh some of the sets used since the last check, the favoured ones first."""
        used, self._unchecked = self._unchecked, []
        self._check_files(stage, used)
        sample = sample_of(used, max(count, _SETS_TO_DIAGNOSE), favoured)
        if not (self._is_cacheable and sample):
            return
        outcomes = self._again(stage, sample[:count], alone)
        mismatched = [
            Simulated(first.values, first.seed, second)
            for first, second in zip(sample, outcomes, strict=False)
            if is_repeatable(second) and self._differ(first.outcome, second)
        ]
        if mismatched:
            self._diagnose(stage, sample if alone else sample + mismatched)

    def _diagnose(self, stage: Stage, sample: list[Simulated]) -> None:
        """Tell a model that ignores its seed from stale results, and from interference."""
        runs = [self._again(stage, sample, alone=True) for _ in range(2)]
        kept = np.array([all(map(is_repeatable, pair)) for pair in zip(*runs, strict=True)])
        suspect, first, second = map(
            self.dispatcher.rows, ([each.outcome for each in sample], *runs)
        )
        fresh = kept & [not each.was_cached for each in sample]
        if self.isolation == "parallel" and is_cured_alone(
            suspect[fresh], first[fresh], second[fresh]
        ):
            raise self._unsound(_INTERFERING, "alone")
        # A failure that comes and goes says nothing against the outputs.
        unrepeated = kept & has_values(suspect) & differ(suspect, first) & differ(suspect, second)
        if (unrepeated & ~fresh).any():
            raise self._unsound(_STALE, self.isolation)
        varies = kept & has_values(first) & has_values(second) & differ(first, second)
        if (varies | (unrepeated & has_values(first))).any():
            self._discard()

    def _check_sharing(self) -> None:
        """A clash may be too rare for a sample to catch, so a file known to be shared is enough."""
        shared = [file for file, processes in self._files.shared.most_common(1) if processes > 1]
        if shared and self.isolation == "parallel" and self._context.workers.count > 1:
            raise self._unsound(f"Simulations that run at once share {shared[0]}", "alone")

    def _check_files(self, stage: Stage, used: list[Simulated]) -> None:
        files = self._files
        changes = files.changed({name: files.states[name] for name in files.read})
        if changes and used:
            self._again(stage, [max(used, key=lambda each: _works(each.outcome))])
            if edited := self._edited(changes):
                self._discard()
                raise RunFailedError(
                    f"The model reads {edited[0]}, which was edited during the run. Run it again."
                )

    def _edited(self, changes: dict[str, list[int] | None]) -> list[str]:
        """Of files that had changed before a simulation, those that it did not write itself."""
        rewritten = {name for name, stamp in changes.items() if self._files.stamp(name) != stamp}
        self._files.read -= rewritten
        return [n for n in changes if n not in rewritten and self._files.states.get(n) != {}]

    def _add_version(self, values: list[float], seed: int, outcome: Outcome) -> None:
        self._version = self._versions.add(values, seed, outcome.outputs, self.isolation)
        self._versions.set_seconds(outcome.seconds)
        self.dispatcher.check_names(outcome)

    def _discard(self) -> None:
        """Drop the version's simulations from the cache, and keep no more."""
        if self._version:
            self._versions.discard(self._version)
        self._version, self._is_cacheable = None, False

    def _unsound(self, reason: str, isolation: Isolation) -> UnsoundResultsError:
        self._discard()
        return UnsoundResultsError(reason, isolation)

    def _recalled(
        self, stage: Stage, keys: list[str], sets: Floats, seeds: list[int]
    ) -> dict[str, Outcome]:
        """What the cache holds, less failures whose cause may have gone: another time limit, or an
        error that does not come back when one of its kind is tried again."""
        known = self._cache.outcomes(self._version.version_id, keys) if self._version else {}
        for row, key in enumerate(keys):
            if key not in known or not (failure := known[key].failure):
                continue
            if limit := known[key].time_limit:
                stands = limit == self._model.caller.time_limit
            else:
                if (kind := failure.partition(":")[0]) not in self._errors_stand:
                    self._errors_stand[kind] = bool(
                        self._once(stage, sets[row].tolist(), seeds[row]).failure
                    )
                stands = self._errors_stand[kind]
            if not stands:
                del known[key]
        return known

    def _once(
        self, stage: Stage, values: list[float], seed: int, isolation: Isolation | None = None
    ) -> Outcome:
        return self.dispatcher.run(stage, np.array([values]), [seed], isolation or self.isolation)[
            0
        ]

    def _again(self, stage: Stage, sample: list[Simulated], alone: bool = False) -> list[Outcome]:
        isolation: Isolation = "alone" if alone and self.isolation == "parallel" else self.isolation
        sets = np.array([each.values for each in sample])
        return self.dispatcher.run(stage, sets, [each.seed for each in sample], isolation)

    def _differ(self, first: Outcome, second: Outcome) -> bool:
        return bool(differ(self.dispatcher.row(first), self.dispatcher.row(second)))

    def _note_failure(self, values: Floats, row: Floats, outcome: Outcome) -> None:
        """A simulation that lacks a fitted target has failed, and its whole row is blanked."""
        lacking = [
            t.key
            for t, value in zip(self._model.targets, row, strict=True)
            if t.use == "fit" and np.isnan(value)
        ]
        if lacking:
            self.failures.append(
                (values, outcome.failure or f"Returned no finite number for {lacking[0]}")
            )
            row[:] = np.nan
