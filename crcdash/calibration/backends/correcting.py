"""Engines that can simulate: they correct a diverse choice of sets until those fit."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from crcdash.arrays import Floats
from crcdash.calibration.allocation import Allocation, allocation_of
from crcdash.calibration.backends.base import CORRECTIONS, STARTS, Backend
from crcdash.calibration.stages.corrector import Budget, Corrector
from crcdash.calibration.stages.diagnosing import diagnose
from crcdash.calibration.stages.searching import Replication
from crcdash.calibration.stages.starts import choose_starts, nearest_first
from crcdash.calibration.verification import Ending, EngineName, Verification, Verified, limits_of
from crcdash.compute.cost import Cost
from crcdash.optimize.correction import Corrected
from crcdash.optimize.diversity import distinct
from crcdash.optimize.evaluators import Evaluator
from crcdash.optimize.space import Space

_MIN_ROUND_SIZE = 16


class CorrectingBackend(Backend):
    name: ClassVar[EngineName]
    patience: ClassVar[int]
    """So many starts in a row with no new fit end the stage."""
    first_round: ClassVar[int]
    """The most starts to try before any has given a fit. Rounds then grow with the fits."""

    @property
    @abstractmethod
    def cost(self) -> Cost | None:
        """Of a simulation, where whole corrections can be sent to the workers."""

    @abstractmethod
    def evaluator(self, space: Space, starts: Floats) -> Evaluator:
        """What corrections ask about a set."""

    def approach(self, space: Space, starts: Floats) -> Floats:
        """The starts, moved as far as they should be before any simulation is spent on them."""
        return starts

    @cached_property
    def allocation(self) -> Allocation:
        return allocation_of(self.plan)

    @cached_property
    def budget(self) -> Budget:
        return Budget(self.allocation.budget)

    def verify(
        self, space: Space, replications: Sequence[Replication], front: Floats, first_id: int
    ) -> Verified:
        plan, budget = self.plan, self.budget
        wanted, seed = plan.study.settings.fits, plan.study.seed
        starts, origins = choose_starts(space, plan.region, replications, wanted, [seed, STARTS])
        evaluator = self.evaluator(space, starts)
        corrector = Corrector(
            self.context, space, evaluator, self.cost, budget, (seed, CORRECTIONS)
        )
        expected_errors = np.broadcast_to(evaluator.deviations, len(plan.outputs)) / math.sqrt(
            evaluator.repeats
        )
        steering, half_spent = plan.region.allowing(expected_errors), budget.most - budget.left // 2

        rounds: list[Corrected] = []
        tried = fruitless = found = 0
        ended_by: Ending | None = None
        while ended_by is None:
            # Until something fits, half of the budget is kept to find out why nothing does.
            affordable = corrector.affordable if found else (corrector.affordable + 1) // 2
            size = max(min(wanted - found, max(self.first_round, found)), _MIN_ROUND_SIZE)
            size = min(size, affordable, len(starts) - tried)
            rounds += corrector.correct(
                [(steering, self.approach(space, starts[tried : tried + size]))]
            )
            tried += size
            corrected = Corrected.joined(rounds)
            errors = _standard_errors(corrected, evaluator.repeats, expected_errors)
            region = plan.region.allowing(errors)
            passed = np.flatnonzero(corrected.was_judged & region.is_met(corrected.outputs))
            traits = plan.simulator.traits(
                plan.bounds.from_free(corrected.genes[passed]), plan.bounds
            )
            fits = passed[distinct(traits)][:wanted]
            fruitless, found = fruitless + size if len(fits) <= found else 0, len(fits)
            if found == wanted:
                ended_by = "enough fits"
            elif fruitless >= self.patience or tried == len(starts):
                ended_by = "no new fits"
            elif not corrector.affordable or (not found and budget.spent > half_spent):
                ended_by = "budget"

        origins, diagnosis = origins[:tried], None
        if found:
            best_first = fits[nearest_first(region, corrected.outputs[fits])]
            order = np.append(best_first, np.setdiff1d(np.arange(tried), fits))
        else:
            corrected, diagnosis = diagnose(corrector, plan, region, corrected, front, first_id)
            order = np.arange(len(corrected.genes))
            asked = pd.DataFrame(
                [("diagnosis", "", 0)] * (len(order) - tried), columns=origins.columns
            )
            origins = pd.concat([origins, asked])
        record = Verification(
            engine=self.name,
            limits=limits_of(plan.outputs, region, errors),
            repeats=evaluator.repeats,
            candidates=tried,
            passed=len(passed),
            simulations=budget.spent,
            budget=plan.study.settings.simulation_budget,
            ended_by=ended_by,
            diagnosis=diagnosis,
        )
        sets = plan.bounds.from_free(corrected.genes[order])
        return Verified(sets, corrected.outputs[order], origins.iloc[order], found, record)


def _standard_errors(corrected: Corrected, repeats: int, expected: Floats) -> Floats:
    """Of a verdict, pooled over all verdicts so far. A handful cannot overrule the pilot runs."""
    variances = corrected.variances[
        corrected.was_judged & np.isfinite(corrected.variances).all(axis=1)
    ]
    if not len(variances):
        return expected
    measured = np.sqrt(variances.mean(axis=0) / repeats)
    return measured if len(variances) >= _MIN_ROUND_SIZE else np.maximum(measured, expected)
