"""Choosing a surrogate's form by Bayesian optimisation of its validation error."""

from dataclasses import replace

import numpy as np

from crcdash.arrays import Floats
from crcdash.study.settings import BASES, KERNELS
from crcdash.surrogates.covariance import Correlation
from crcdash.surrogates.fit import GPSpec, fit_process
from crcdash.surrogates.transforms import PercentLogit, Transform, Warp

MAX_FITTED_POINTS = 800
POINTS_FOR_TRANSFORM = 300
_MIXTURES = (0.03, 30.0)
# More than this trades accuracy at small prevalences for a lower RMSE at the largest ones.
_PSEUDO_COUNTS = (0.5, 500.0)
# That kernel makes every search slower, so it has to win by more than the noise in an RMSE.
_RATIONAL_QUADRATIC_HANDICAP = 1.05


def validation_rmse(inputs: Floats, outputs: Floats, form: GPSpec) -> float:
    return float(
        np.sqrt(np.mean(_validation_errors(inputs, outputs, form, MAX_FITTED_POINTS) ** 2))
    )


def best_transform(inputs: Floats, outputs: Floats, form: GPSpec) -> Warp:
    """By mean absolute validation error, which a few huge outputs sway less than the RMSE."""

    def error(warp: Warp) -> float:
        tried = replace(form, transform=warp)
        return np.abs(_validation_errors(inputs, outputs, tried, POINTS_FOR_TRANSFORM)).mean()

    return min(Warp.candidates(outputs), key=error)


def _validation_errors(inputs: Floats, outputs: Floats, form: GPSpec, most_fitted: int) -> Floats:
    """Fit on the first training points and judge on the rest. The test design is never seen."""
    inputs, outputs = inputs[np.isfinite(outputs)], outputs[np.isfinite(outputs)]
    fitted = min(most_fitted, len(inputs) * 2 // 3)
    process = fit_process(inputs[:fitted], outputs[:fitted], form)
    return process.predict(inputs[fitted:], inputs[:fitted]) - outputs[fitted:]


def score(form: GPSpec, error: float) -> float:
    """What tuning minimises."""
    is_slow = form.correlation.kernel == "rational_quadratic"
    return error * (_RATIONAL_QUADRATIC_HANDICAP if is_slow else 1)


class Tuner:
    """Proposes forms with Optuna's Parzen estimator, after trying each kernel once.

    Length scales, variance and noise are left to the likelihood. The two continuous settings
    that it does not fix are the rational quadratic's alpha and the transform's pseudo-count.
    """

    def __init__(self, transform: Transform, seed: int) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=len(KERNELS) + 3)
        self._transform = transform
        self._search = optuna.create_study(sampler=sampler)
        for kernel in KERNELS:
            plain = {"basis": "constant", "pseudo_count": _PSEUDO_COUNTS[0], "mixture": 1.0}
            self._search.enqueue_trial({"kernel": kernel} | plain)

    def ask(self) -> GPSpec:
        trial = self._trial = self._search.ask()
        kernel = trial.suggest_categorical("kernel", KERNELS)
        has_mixture = kernel == "rational_quadratic"
        mixture = trial.suggest_float("mixture", *_MIXTURES, log=True) if has_mixture else 1.0
        transform = self._transform
        if isinstance(transform, PercentLogit):
            pseudo_count = trial.suggest_float("pseudo_count", *_PSEUDO_COUNTS, log=True)
            transform = replace(transform, pseudo_count=pseudo_count)
        basis = trial.suggest_categorical("basis", BASES)
        return GPSpec(transform, Correlation(kernel, mixture), basis)  # type: ignore[arg-type]

    def tell(self, result: float) -> None:
        """The score of the form last asked for."""
        self._search.tell(self._trial, result)
