"""Correcting a diverse choice of sets until they fit on the simulator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from crcdash.arrays import Floats, Ints
from crcdash.runs.plan import Plan
from crcdash.runs.stages.corrector import Corrector
from crcdash.runs.stages.diagnosing import diagnose
from crcdash.runs.stages.engines import CORRECTIONS, STARTS, Engine
from crcdash.runs.stages.searching import Replication
from crcdash.runs.stages.starts import choose_starts, nearest_first
from crcdash.runs.verification import Limits, Verification
from crcdash.search.correction import Corrected
from crcdash.search.diversity import distinct
from crcdash.search.space import Space

# So many starts in a row with no new fit end the stage.
_PATIENCE = {"exact": 100, "micro": 20}
_USUAL_SIMULATIONS_A_FIT = {"exact": 100, "micro": 40}
_SMALLEST_ROUND = 16


@dataclass(frozen=True)
class Verified:
    """Every corrected set: the fits, best first, and then the others."""

    sets: Floats
    outputs: Floats
    origins: pd.DataFrame
    fits: int
    record: Verification

    @property
    def labels(self) -> dict[str, object]:
        is_fit = np.arange(len(self.sets)) < self.fits
        return {"source": np.where(is_fit, "fit", "candidate")} | self.origins.to_dict("list")


def seconds_left(plan: Plan) -> float:
    settings = plan.study.settings
    simulations = settings.fits * _USUAL_SIMULATIONS_A_FIT[settings.engine]
    return min(simulations, settings.simulation_budget) * plan.seconds_a_check


def verify(
    engine: Engine, space: Space, replications: Sequence[Replication], front: Floats, first_id: int
) -> Verified:
    """`front` is the front's simulated outputs. Ids run from `first_id` through it to our sets."""
    plan, budget, settings = engine.plan, engine.budget, engine.plan.study.settings
    seed = plan.study.seed
    starts, origins = choose_starts(space, plan.aim, replications, settings.fits, [seed, STARTS])
    probe = engine.probe(space, starts)
    corrector = Corrector(
        engine.context, space, probe, plan.seconds_a_check, budget, (seed, CORRECTIONS)
    )
    expected_errors = np.broadcast_to(probe.deviations, len(plan.outputs)) / math.sqrt(
        probe.repeats
    )
    steering = plan.aim.allowing(expected_errors)

    rounds: list[Corrected] = []
    tried = fruitless = found = 0
    ended_by: Literal["enough fits", "budget", "no new fits"] | None = None
    while ended_by is None:
        # Until something fits, half of the budget is kept to find out why nothing does.
        affordable = corrector.affordable if found else (corrector.affordable + 1) // 2
        size = min(max(settings.fits - found, _SMALLEST_ROUND), affordable, len(starts) - tried)
        rounds += corrector.correct(
            [(steering, engine.approach(space, starts[tried : tried + size]))]
        )
        tried += size
        corrected = Corrected.joined(rounds)
        errors = _standard_errors(corrected, probe.repeats, expected_errors)
        aim = plan.aim.allowing(errors)
        passed = np.flatnonzero(corrected.was_judged & aim.is_met(corrected.outputs))
        fits = _distinct_fits(space, corrected, passed)[: settings.fits]
        fruitless, found = fruitless + size if len(fits) <= found else 0, len(fits)
        if found == settings.fits:
            ended_by = "enough fits"
        elif fruitless >= _PATIENCE[settings.engine] or tried == len(starts):
            ended_by = "no new fits"
        elif not corrector.affordable or (not found and budget.spent > budget.most / 2):
            ended_by = "budget"

    origins, diagnosis = origins[:tried], None
    if found:
        best_first = fits[nearest_first(aim, corrected.outputs[fits])]
        order = np.append(best_first, np.setdiff1d(np.arange(tried), fits))
    else:
        corrected, diagnosis = diagnose(corrector, plan, aim, corrected, front, first_id)
        order = np.arange(len(corrected.genes))
        asked = pd.DataFrame([("diagnosis", "", 0)] * (len(order) - tried), columns=origins.columns)
        origins = pd.concat([origins, asked])
    record = Verification(
        engine=settings.engine,
        limits={
            output.key: Limits(low=low, high=high, standard_error=error)
            for output, low, high, error in zip(
                plan.outputs, aim.low, aim.high, errors, strict=True
            )
        },
        repeats=probe.repeats,
        candidates=tried,
        passed=len(passed),
        simulations=budget.spent,
        budget=budget.most,
        ended_by=ended_by,
        diagnosis=diagnosis,
    )
    sets = space.bounds.from_free(corrected.genes[order])
    return Verified(sets, corrected.outputs[order], origins.iloc[order], found, record)


def _standard_errors(corrected: Corrected, repeats: int, expected: Floats) -> Floats:
    """Of a verdict, pooled over all verdicts so far. A handful cannot overrule the pilot runs."""
    variances = corrected.variances[
        corrected.was_judged & np.isfinite(corrected.variances).all(axis=1)
    ]
    if not len(variances):
        return expected
    measured = np.sqrt(variances.mean(axis=0) / repeats)
    return measured if len(variances) >= _SMALLEST_ROUND else np.maximum(measured, expected)


def _distinct_fits(space: Space, corrected: Corrected, passed: Ints) -> Ints:
    sets = space.bounds.from_free(corrected.genes[passed])
    return passed[distinct(space.simulator.identifiable(sets))]
