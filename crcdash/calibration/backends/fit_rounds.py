"""Fits in rounds: move starts onto the targets, simulate them, repeat those in doubt, and refit."""

from typing import NamedTuple

import numpy as np

from crcdash.arrays import Floats, Ints
from crcdash.calibration.backends.candidates import Candidates, runs_per_fit
from crcdash.calibration.backends.history import History, pooled_by_set
from crcdash.calibration.backends.proposals import (
    inner_region,
    moved_onto,
    surrogate_for_fits,
    widened,
)
from crcdash.calibration.stages.starts import nearest_first
from crcdash.calibration.verification import Ending
from crcdash.compute.progress import Stage
from crcdash.inference.limits import MIN_DEGREES_OF_FREEDOM

# These were chosen on the microsimulation as a black box, and on the awkward models of the tests.
_MIN_SPARE = 3
"""More sets are kept open than are wanted, so that the last rounds are few."""
_GROWTH = 0.15
"""A round is this share of the simulations so far, so that the rounds stay few."""
_MAX_MOVES = 4
"""A start that has missed so often is given up, as it may be on the wrong hill."""
_PATIENCE = 4
"""So many rounds with no new fit, and none in doubt, end a search that has some."""
_SHARE_KEPT_FOR_DIAGNOSIS = 0.2
_SURE, _UNSURE = 0.4, 1.2
"""A prediction's deviation, in half-widths of the limits. Between these, the surest set goes first.
Beyond them the starts keep their order, which spreads them out."""
_REPEATS_FOR_RARE_NOISE = 100
"""An outcome of one run in twenty is then missed less than once in a hundred."""
NO_START = -1


class _Proposal(NamedTuple):
    start: int
    moves: int
    predicted: Floats
    variances: Floats


class FitRounds:
    def __init__(self, history: History, starts: Floats) -> None:
        self._history, self._plan, self._starts = history, history.plan, starts
        self._first, self._is_used = len(history.sets), np.zeros(len(starts), bool)
        self._proposals: dict[bytes, _Proposal] = {}
        self._moved_on: set[int] = set()
        self._reused = np.empty(0, np.int64)
        if not history.noise[self._plan.objectives.fitted].any():
            self._reuse_simulations()

    def _reuse_simulations(self) -> None:
        """With no noise, no run was lucky, so any earlier one inside the limits is a candidate."""
        history, plan = self._history, self._plan
        is_allowed = ((history.sets >= plan.bounds.low) & (history.sets <= plan.bounds.high)).all(
            axis=1
        )
        self._reused = np.flatnonzero(is_allowed & plan.region.is_met(history.outputs))
        unknown = np.full(len(plan.outputs), np.inf)
        proposal = _Proposal(NO_START, _MAX_MOVES, plan.objectives.targets, unknown)
        self._proposals |= {row.tobytes(): proposal for row in history.sets[self._reused]}

    @property
    def candidates(self) -> Candidates:
        history, width = self._history, len(self._plan.outputs)
        rows = np.append(self._reused, np.arange(self._first, len(history.sets)))
        sets, runs, means, variances = pooled_by_set(history.sets[rows], history.outputs[rows])
        before = np.reshape([each[2:] for each in self._proposals_of(sets)], (-1, 2, width))
        return Candidates(self._plan, sets, runs, means, variances, before[:, 0], before[:, 1])

    def _proposals_of(self, sets: Floats) -> list[_Proposal]:
        return [self._proposals[row.tobytes()] for row in sets]

    def starts_of(self, sets: Floats) -> list[int]:
        """Each candidate's row of the starts, or `NO_START`."""
        return [proposal.start for proposal in self._proposals_of(sets)]

    def run(self) -> Ending:
        ending, found = self._search(), self.candidates
        # Large noise may be rare, so the fits are repeated until it would probably have shown.
        missing = MIN_DEGREES_OF_FREEDOM - self._history.repeats
        if found.is_noisy:
            missing = _REPEATS_FOR_RARE_NOISE - int((found.runs - 1).sum())
        if missing <= 0 or not len(found.fits):
            return ending
        self._history.repeat(Stage.VERIFYING, found.sets[found.fits], missing)
        return ending if len(self.candidates.fits) >= len(found.fits) else self._search()

    def _search(self) -> Ending:
        budget, wanted = self._history.budget, self._plan.study.settings.fits
        kept_back = int(_SHARE_KEPT_FOR_DIAGNOSIS * budget.left)
        most_found = idle_rounds = 0
        while len((now := self.candidates).fits) < wanted:
            found = len(now.fits)
            idle_rounds = 0 if found > most_found or len(now.undecided) else idle_rounds + 1
            most_found = max(found, most_found)
            left = budget.left - (0 if now.may_fit else kept_back)
            is_too_noisy = now.runs_needed > budget.most and not now.needs_repeats
            if is_too_noisy and now.may_fit and not found:
                return "noise"
            if left <= 0:
                return "budget"
            if (found and idle_rounds >= _PATIENCE) or not self._round(now, wanted - found, left):
                return "no new fits"
        return "enough fits"

    def _round(self, now: Candidates, wanted: int, left: int) -> bool:
        """Whether there was anything to simulate."""
        history = self._history
        size = min(max(int(_GROWTH * len(history.sets)), history.round_size), left)
        history.expect(Stage.VERIFYING, wanted * runs_per_fit(now.region, history.noise))
        # No more sets are kept open than the budget could settle.
        affordable = (left + now.runs[now.undecided].sum()) // max(now.runs_needed, 2)
        room = int(max(min(wanted + max(wanted // 8, _MIN_SPARE), affordable), 1))
        open_rows = now.undecided[:room]
        counts = now.further_runs(open_rows)
        if len(now.sets) and not len(open_rows) and now.needs_repeats:
            open_rows, counts = nearest_first(now.region, now.means)[:4], np.array(3)
        repeats = now.sets[open_rows].repeat(counts, axis=0)[:left]
        is_stuck = not (len(now.fits) or len(now.undecided))
        count = min(size if is_stuck else min(room - len(open_rows), size), left - len(repeats))
        new = self._new_candidates(now, open_rows, count, is_stuck) if count > 0 else repeats[:0]
        history.simulate(Stage.VERIFYING, np.vstack([repeats, new]))
        return len(repeats) + len(new) > 0

    def _missed(self, now: Candidates) -> list[int]:
        """Candidates to move again, now that the surrogate knows by how much they missed."""
        taken = {*self._moved_on, *now.passed.tolist(), *now.undecided.tolist()}
        proposals, has_failed = self._proposals_of(now.sets), np.isnan(now.means)
        return [
            row
            for row in nearest_first(now.region, now.means).tolist()
            if not (row in taken or has_failed[row].all() or proposals[row].moves >= _MAX_MOVES)
        ]

    def _new_candidates(
        self, now: Candidates, open_rows: Ints, count: int, is_stuck: bool
    ) -> Floats:
        history, plan, tried = self._history, self._plan, 2 * count + 8
        surrogate = surrogate_for_fits(history, Stage.VERIFYING)
        missed, fresh = self._missed(now)[:tried], np.flatnonzero(~self._is_used)[:tried]
        explored = history.explore(max(tried - len(fresh), count // 2 if is_stuck else 0))
        starts = np.vstack([now.sets[missed], self._starts[fresh], explored])
        aim = inner_region(now.region, history.noise)
        moved = moved_onto(history, Stage.VERIFYING, surrogate, aim, starts)
        # While nothing fits, half of a round is spent where the surrogate does not look.
        blind = history.explore(count // 2 if is_stuck and len(now.sets) else 0, purpose=5)
        sets = np.vstack([moved, blind])
        predicted = widened(plan, surrogate.predict(sets), plan.objectives.targets)
        variances = widened(plan, surrogate.deviations(sets) ** 2, np.inf)

        is_new = ~surrogate.would_fail(moved) & [s.tobytes() not in self._proposals for s in moved]
        is_met = now.region.is_met(predicted[: len(moved)])
        half_widths = (now.region.high - now.region.low) / 2
        doubts = (variances[: len(moved)] ** 0.5 / half_widths)[:, now.region.counted].max(axis=1)
        order = np.argsort(np.clip(doubts, _SURE, _UNSURE), kind="stable")
        order = order[is_met[order]]
        if is_stuck:
            nearest = nearest_first(now.region, predicted[: len(moved)])
            order = np.append(order, nearest[~is_met[nearest]])
        order = order[is_new[order]]
        usable = order[now.are_new(moved[order], np.append(now.fits, open_rows))]
        rows = np.append(usable[: count - len(blind)], len(moved) + np.arange(len(blind)))

        # A start that could serve, but was not needed, waits for another round.
        is_done = ~np.isin(np.arange(len(moved)), usable[count - len(blind) :])
        self._moved_on.update(np.compress(is_done[: len(missed)], missed).tolist())
        self._is_used[fresh] = is_done[len(missed) :][: len(fresh)]
        lineage = [each[:2] for each in self._proposals_of(now.sets[missed])]
        lineage += [(start, 0) for start in fresh.tolist()]
        if not history.noise.any():  # should rare noise show later, these would be too sure
            variances = np.full_like(variances, np.inf)
        for row in rows:
            start, moves = lineage[row] if row < len(lineage) else (NO_START, 0)
            proposal = _Proposal(start, moves + 1, predicted[row], variances[row])
            self._proposals.setdefault(sets[row].tobytes(), proposal)
        return sets[rows]
