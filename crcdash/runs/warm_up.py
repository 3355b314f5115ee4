"""Compiling the numerical code before anybody waits for it."""

import numpy as np

from crcdash.runs.plan import plan_study
from crcdash.simulators.protocol import row_streams
from crcdash.study.study import Study
from crcdash.surrogate.fit import Form, fit_process
from crcdash.surrogate.transforms import PercentLogit


def warm_up() -> None:
    """Call each compiled function once. The machine code is then loaded, and kept on disk."""
    plan = plan_study(Study(settings={"cohort": 100}))
    inputs = np.random.default_rng(0).random((8, len(plan.simulator.parameters)))
    sets = plan.bounds.from_unit(inputs)
    plan.simulator.experiments[0].simulate(sets, row_streams([0], len(sets)))
    outputs = plan.simulator.exact(sets)[:, 0]
    process = fit_process(inputs, outputs, Form(PercentLogit(0.1)))
    process.predict(inputs, inputs)


def load_exact_engine() -> None:
    """For the server's own process, whose pages call it. Quick once a worker has compiled it."""
    plan = plan_study(Study())
    plan.simulator.exact(plan.bounds.low[None])
