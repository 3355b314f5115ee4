"""The training and the test design, and what their simulations gave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats, Streams, row_streams
from crcdash.calibration.plan import Plan
from crcdash.errors import InputError
from crcdash.fingerprint import fingerprint
from crcdash.surrogates.design import latin_hypercube

ROLES = ("training", "test")
_MAX_TIMES_OUTSIDE = 10


@dataclass(frozen=True)
class SimulatedDesign:
    sets: Floats
    outputs: Floats
    """NaN where a simulation failed."""
    resolution: Floats | None = None
    """For percentages that come from counting: what one count adds to each output."""
    keys: Sequence[str] = ()
    """Cache keys for the outputs, where those are known before anything is simulated."""

    @property
    def output_keys(self) -> Sequence[str]:
        return self.keys or [fingerprint(self.sets, column) for column in self.outputs.T]

    @staticmethod
    def to_learn_from(designs: Mapping[str, "SimulatedDesign"]) -> "SimulatedDesign":
        return SimulatedDesign.joined(
            [design for source, design in designs.items() if source != "test"]
        )

    @staticmethod
    def joined(parts: Sequence["SimulatedDesign"]) -> "SimulatedDesign":
        if len(parts) == 1:
            return parts[0]
        return SimulatedDesign(
            np.vstack([p.sets for p in parts]), np.vstack([p.outputs for p in parts])
        )


def design_of(plan: Plan, role: str) -> tuple[Floats, Streams]:
    """A Latin hypercube over the design bounds, and each set's stream."""
    box, settings = plan.design_bounds, plan.study.settings
    size = settings.training_sets if role == "training" else settings.test_sets
    seed = [settings.design_seed, 1 + ROLES.index(role)]
    unit = latin_hypercube(size, len(box.low), np.random.default_rng([*seed, 1]))
    return box.from_unit(unit), row_streams([*seed, 2], size)


def check_units(plan: Plan, designs: Mapping[str, SimulatedDesign]) -> None:
    """Stop at a target that is so far from every simulation that its units must be wrong."""
    outputs, problems = np.vstack([design.outputs for design in designs.values()]), {}
    for output, column in zip(plan.outputs, outputs.T, strict=True):
        values, size = column[np.isfinite(column)], abs(output.target)
        if not (output.group and size and values.any()):
            continue
        is_one_sided = values.min() > 0 or values.max() < 0
        if size > _MAX_TIMES_OUTSIDE * np.abs(values).max() or (
            is_one_sided and _MAX_TIMES_OUTSIDE * size < np.abs(values).min()
        ):
            problems[f"targets.{output.key}"] = (
                f"is {output.target:g}, more than tenfold outside the {values.min():.3g} to "
                f"{values.max():.3g} that the design gave; check its units, or widen the bounds"
            )
    if problems:
        raise InputError(problems)
