"""Compiling the numerical code before anybody waits for it."""

import numpy as np

from crcdash.simulators.colon.model import DEFAULT_TARGETS, ColonSimulator
from crcdash.simulators.colon.parameters import DEFAULTS
from crcdash.simulators.protocol import row_streams
from crcdash.surrogate.fit import Form, fit_process
from crcdash.surrogate.transforms import PercentLogit

_MODEL = ColonSimulator(DEFAULT_TARGETS, cohort=100)


def warm_up() -> None:
    """Call each compiled function once. The machine code is then loaded, and kept on disk."""
    inputs = np.random.default_rng(0).random((8, len(DEFAULTS)))
    _MODEL.sample(DEFAULTS * (1 + inputs), row_streams([0], len(inputs)))
    outputs = _MODEL.exact(DEFAULTS * (1 + inputs))[:, 0]
    process = fit_process(inputs, outputs, Form(PercentLogit(0.1)))
    process.predict(inputs, inputs)


def load_exact_engine() -> None:
    """For the server's own process, whose pages call it. Quick once a worker has compiled it."""
    _MODEL.exact(DEFAULTS[None])
