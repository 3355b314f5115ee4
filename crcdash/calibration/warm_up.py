"""Compiling the numerical code before anybody waits for it."""

import numpy as np

from crcdash.study.registry import load_model, model_names
from crcdash.surrogates.fit import GPSpec, fit_process
from crcdash.surrogates.transforms import PercentLogit


def warm_up() -> None:
    """Call each compiled function once. The machine code is then loaded, and kept on disk."""
    for name in model_names():
        load_model(name).warm_up()
    inputs = np.random.default_rng(0).random((8, 3))
    fit_process(inputs, 1 + inputs.sum(axis=1), GPSpec(PercentLogit(0.1))).predict(inputs, inputs)


def load_exact_engines() -> None:
    """For the server's own process, whose pages call them. Quick once a worker has compiled."""
    for name in model_names():
        load_model(name).warm_up(exact_only=True)
