"""Finding out what stands in the way when no set meets every target."""

from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from crcdash.analysis.errors import worst_errors
from crcdash.arrays import Floats, Ints
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages.corrector import Corrector
from crcdash.calibration.stages.starts import nearest_first
from crcdash.calibration.verification import Diagnosis
from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.optimize.correction import Corrected
from crcdash.optimize.diversity import farthest_first

_MAX_SUSPECTS = 4
_STARTS_PER_QUESTION = 6
_BEST_SETS = 20
_AT_A_BOUND = 0.01
_MIN_SHARE_PRESSED = 0.75


def diagnose(
    corrector: Corrector,
    plan: Plan,
    region: AcceptanceRegion,
    tried: Corrected,
    front: Floats,
    first_id: int,
) -> tuple[Corrected, Diagnosis]:
    """Aim at the worst-missed targets alone, and then in pairs.

    Gives `tried` followed by the sets that this simulated, and what they show. `front` is the
    front's simulated outputs; ids run on from `first_id` through it and then through those sets.
    """
    best = nearest_first(region, tried.outputs)[:_BEST_SETS]
    worst_first = np.argsort(-np.abs(region.residuals(tried.outputs[best[0]])), kind="stable")
    suspects = sorted(worst_first[region.counted[worst_first]][:_MAX_SUSPECTS].tolist())
    starts = tried.genes[best][farthest_first(tried.genes[best], _STARTS_PER_QUESTION)]

    is_noisy = corrector.evaluator.repeats > 1
    answers: dict[tuple[int, ...], Corrected] = {}

    def ask(questions: list[tuple[int, ...]]) -> Corrected:
        """Put as many of the questions as the budget allows. Gives every set so far."""
        while questions and corrector.affordable:
            now, questions = questions[: corrector.affordable], questions[corrector.affordable :]
            each = starts[: corrector.affordable // len(now)]
            found = corrector.correct([(region.only(targets), each) for targets in now])
            answers.update(zip(now, found, strict=True))
        return Corrected.joined([tried, *answers.values()])

    def meeting(targets: tuple[int, ...], known: Corrected) -> Ints:
        # Among many noisy runs some are lucky, so only verdicts count there.
        return np.flatnonzero(
            region.only(targets).is_met(known.outputs) & (known.was_judged | (not is_noisy))
        )

    singles: list[tuple[int, ...]] = [(target,) for target in suspects]
    known = ask(singles)
    reachable = [target for target in suspects if len(meeting((target,), known))]
    pairs: list[tuple[int, ...]] = list(combinations(reachable, 2))
    known = ask(pairs)
    unmet = [targets for targets in answers if not len(meeting(targets, known))]

    def closest(targets: tuple[int, ...]) -> int:
        """Of the sets that meet these targets, the best overall; or else the nearest to them."""
        if len(rows := meeting(targets, known)):
            return int(rows[nearest_first(region, known.outputs[rows])[0]])
        return int(nearest_first(region.only(targets), known.outputs)[0])

    def reached(target: int) -> float:
        if is_noisy:
            return float(pd.Series(answers[target,].outputs[:, target]).median())
        return known.outputs[closest((target,)), target]

    keys = [output.key for output in plan.outputs]
    least_worst = np.argsort(
        worst_errors(np.vstack([front, known.outputs]), region.values, region.counted)
    )[0]
    compromises = [least_worst, *(len(front) + closest(targets) for targets in pairs + singles)]
    return known, Diagnosis(
        unmet_alone={keys[each[0]]: reached(each[0]) for each in unmet if len(each) == 1},
        conflicts=[(keys[each[0]], keys[each[1]]) for each in unmet if len(each) == 2],
        is_complete=len(answers) == len(singles + pairs),
        pressed=_pressed(plan, tried.genes[best]),
        compromises=[first_id + int(row) for row in dict.fromkeys(compromises)],
    )


def _pressed(plan: Plan, genes: Floats) -> dict[str, Literal["lower", "upper"]]:
    pressed: dict[str, Literal["lower", "upper"]] = {}
    for name, values in zip(plan.free_names, genes.T, strict=True):
        if np.mean(values < _AT_A_BOUND) >= _MIN_SHARE_PRESSED:
            pressed[name] = "lower"
        elif np.mean(values > 1 - _AT_A_BOUND) >= _MIN_SHARE_PRESSED:
            pressed[name] = "upper"
    return pressed
