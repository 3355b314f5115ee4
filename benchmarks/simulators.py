"""The two engines, on one core."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Row, design, timed
from crcdash.arrays import row_streams
from crcdash.models.colorectal.parameters import DEFAULTS
from crcdash.models.colorectal.simulator import BirthCohort
from crcdash.models.colorectal.targets import Subgroup


def _fill_uniforms() -> None:
    rng, block = np.random.default_rng(0), np.empty(100_000)
    for _ in range(320):
        rng.random(out=block)


def rows() -> Iterator[Row]:
    men, streams = BirthCohort(Subgroup(), 100_000), row_streams([0], 400)
    unit, sets = design(400, seed=11)
    men.simulate(sets[:1], streams[:1])
    # A linear design holds more disease, and so more events, than the product's log one.
    for scale, values in (("log", sets), ("linear", DEFAULTS * (0.5 + 1.5 * unit))):
        peer, _ = timed(_fill_uniforms, repeats=9)
        ours = timed(partial(men.simulate, values, streams))[0] / len(values)
        yield Row(
            f"Microsimulation, 100,000 men, mean of 400 sets on a {scale} scale",
            f"{ours * 1e3:.1f} ms, {ours / peer:.2f} of numpy's {peer * 1e3:.0f} ms",
            "0.5",
            ours <= peer / 2,
        )
    _, batch = design(5_000, seed=12)
    men.expect(batch[:1])
    ours = timed(lambda: men.expect(batch), repeats=3)[0] / len(batch)
    yield Row("Exact engine, a set in a batch", f"{ours * 1e3:.3f} ms", "0.15 ms", ours <= 0.15e-3)
