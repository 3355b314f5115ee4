"""Finding out what stands in the way when no set meets every target."""

from itertools import combinations
from typing import Literal

import numpy as np

from crcdash.analysis.misses import worst_misses
from crcdash.arrays import Floats
from crcdash.runs.plan import Plan
from crcdash.runs.stages.corrector import Corrector
from crcdash.runs.stages.starts import nearest_first
from crcdash.runs.verification import Diagnosis
from crcdash.search.aim import Aim
from crcdash.search.correction import Corrected
from crcdash.search.diversity import farthest_first

_MOST_SUSPECTS = 4
_STARTS_A_QUESTION = 6
_BEST_SETS = 20
_AT_A_BOUND = 0.01
_MOST_OF_THEM = 0.75


def diagnose(
    corrector: Corrector, plan: Plan, aim: Aim, tried: Corrected, front: Floats, first_id: int
) -> tuple[Corrected, Diagnosis]:
    """Aim at the worst-missed targets alone, and then in pairs.

    Gives `tried` followed by the sets that this simulated, and what they show. `front` is the
    front's simulated outputs; ids run on from `first_id` through it and then through those sets.
    """
    best = nearest_first(aim, tried.outputs)[:_BEST_SETS]
    worst_first = np.argsort(-np.abs(aim.residuals(tried.outputs[best[0]])), kind="stable")
    suspects = sorted(worst_first[:_MOST_SUSPECTS].tolist())
    starts = tried.genes[best][farthest_first(tried.genes[best], _STARTS_A_QUESTION)]

    def ask(
        questions: list[tuple[int, ...]], known: Corrected
    ) -> tuple[Corrected, list[tuple[int, ...]]]:
        """More sets, and the questions that the budget let us put."""
        each = min(len(starts), corrector.affordable // max(len(questions), 1))
        if not each:
            return known, []
        answers = corrector.correct([(aim.only(targets), starts[:each]) for targets in questions])
        return Corrected.joined([known, *answers]), questions

    def was_met(targets: tuple[int, ...], known: Corrected) -> bool:
        return bool(aim.only(targets).is_met(known.outputs).any())

    known, singles = ask([(target,) for target in suspects], tried)
    reachable = [target for target in suspects if was_met((target,), known)]
    known, pairs = ask(list(combinations(reachable, 2)), known)

    def closest(targets: tuple[int, ...]) -> int:
        """Of the sets that meet these targets, the best overall; or else the nearest to them."""
        meeting = np.flatnonzero(aim.only(targets).is_met(known.outputs))
        if len(meeting):
            return int(meeting[nearest_first(aim, known.outputs[meeting])[0]])
        return int(nearest_first(aim.only(targets), known.outputs)[0])

    keys = [output.key for output in plan.outputs]
    least_worst = np.argsort(worst_misses(np.vstack([front, known.outputs]), aim.values))[0]
    compromises = [least_worst, *(len(front) + closest(targets) for targets in pairs + singles)]
    return known, Diagnosis(
        unmet_alone={
            keys[target]: known.outputs[closest((target,)), target]
            for (target,) in singles
            if not was_met((target,), known)
        },
        conflicts=[(keys[a], keys[b]) for a, b in pairs if not was_met((a, b), known)],
        pressed=_pressed(plan, tried.genes[best]),
        compromises=[first_id + int(row) for row in dict.fromkeys(compromises)],
    )


def _pressed(plan: Plan, genes: Floats) -> dict[str, Literal["lower", "upper"]]:
    pressed: dict[str, Literal["lower", "upper"]] = {}
    for name, values in zip(plan.free_names, genes.T, strict=True):
        if np.mean(values < _AT_A_BOUND) >= _MOST_OF_THEM:
            pressed[name] = "lower"
        elif np.mean(values > 1 - _AT_A_BOUND) >= _MOST_OF_THEM:
            pressed[name] = "upper"
    return pressed
