"""What a reader of a run should know before trusting it."""

from collections import Counter

import numpy as np
import pandas as pd

from crcdash.analysis.rounding import is_between_steps, rounding_step
from crcdash.calibration.run import Run
from crcdash.models.external.running.log import where_printed
from crcdash.study.targets import widening
from crcdash.wording import counted, some_of

TRUSTED_R_SQUARED = 0.7


def target_checks(run: Run) -> pd.DataFrame:
    """A row for each target: its limits, and what the designs and the noise make of them."""
    values = run.values(run.designs, "simulated")
    limits = [run.verification.limits[output.key] for output in run.outputs]
    errors, is_external = run.surrogate_errors, run.verification.engine in ("program", "tables")
    return pd.DataFrame(
        {
            "target": [output.key for output in run.outputs],
            "objective": [output.group or "" for output in run.outputs],
            "value": run.targets,
            "rule": [target.rule for target in run.study.used_targets],
            "lower_limit": [each.low for each in limits],
            "upper_limit": [each.high for each in limits],
            "noise_sd": [each.standard_error * run.verification.repeats**0.5 for each in limits],
            "design_lowest": np.nanmin(values, axis=0),
            "design_highest": np.nanmax(values, axis=0),
            "rounded_to": [rounding_step(column) if is_external else 0.0 for column in values.T],
            "test_r_squared": errors.loc[errors["design"] == "test", "r_squared"].to_numpy(),
        }
    )


def cautions_of(run: Run) -> list[str]:
    checks = target_checks(run).assign(label=[output.label for output in run.outputs])
    fitted = checks[checks["objective"] != ""]
    found = [
        _out_of_range(fitted),
        *_too_fine(fitted),
        _widened(run, fitted),
        _poor(run, checks),
        _failed(run),
        _validation(run),
    ]
    return [sentence for sentence in found if sentence]


def _out_of_range(checks: pd.DataFrame) -> str | None:
    outside = checks[~checks["value"].between(checks["design_lowest"], checks["design_highest"])]
    named = [
        f"{row.label} ({row.value:g}, against {row.design_lowest:.3g} to {row.design_highest:.3g})"
        for row in outside.itertuples()
    ]
    return f"Outside the range that the designs gave: {some_of(named)}." if named else None


def _too_fine(checks: pd.DataFrame) -> list[str]:
    low, high, steps = checks[["lower_limit", "upper_limit", "rounded_to"]].to_numpy().T
    unreachable = is_between_steps(low, high, steps)
    sentences = []
    for rows, consequence in (
        (
            unreachable,
            "no value that they can take lies within the limits of {}, which cannot be met",
        ),
        (~unreachable & (steps > high - low), "that is coarser than the limits of {}"),
    ):
        for step, each in checks[rows].groupby("rounded_to"):
            sentences.append(
                f"Outputs are rounded to {step:g}: "
                f"{consequence.format(some_of(each['label'].tolist()))}. Have the model give more "
                "digits, or keep those targets for validation."
            )
    return sentences


def _widened(run: Run, checks: pd.DataFrame) -> str | None:
    targets = {target.key: target for target in run.study.used_targets}
    tolerance, factor = run.study.settings.tolerance_percent / 100, widening(run.study.used_targets)
    asked = [np.ptp(targets[key].limits(tolerance, factor)) for key in checks["target"]]
    wide = checks[checks["upper_limit"] - checks["lower_limit"] > 2 * np.array(asked)]
    if wide.empty:
        return None
    return (
        f"Noise more than doubled the limits of {some_of(wide['label'].tolist())}. Simulate more "
        "people a run."
    )


def _poor(run: Run, checks: pd.DataFrame) -> str | None:
    poor = checks[checks["test_r_squared"] < TRUSTED_R_SQUARED].sort_values("test_r_squared")
    if poor.empty:
        return None
    named = [f"{row.label} ({row.test_r_squared:.2f})" for row in poor.itertuples()]
    return (
        f"Too poor to trust, with R² below {TRUSTED_R_SQUARED} on held-out sets: the "
        f"surrogate{'s' * (len(poor) > 1)} for {some_of(named)}. Use more training sets, narrower "
        "bounds, or outputs with less noise or more digits. Simulated values, and so verified "
        "fits, do not depend on a surrogate."
    )


def _failed(run: Run) -> str | None:
    if run.failures.empty:
        return None
    [(reason, count)] = Counter(run.failures["reason"]).most_common(1)
    sentence = (
        f"{counted(len(run.failures), 'simulation')} failed, and the search kept away from where "
        f"they gather. The commonest reason, for {count:,}: {reason.rstrip('.')}."
    )
    log = run.provenance.get("model_log")
    return f"{sentence} {where_printed(log)}." if log else sentence


def _validation(run: Run) -> str | None:
    missed = []
    for output in run.outputs:
        limits, values = (
            run.verification.limits[output.key],
            run.fits[f"simulated_{output.key}"].dropna(),
        )
        if (
            output.group is None
            and len(values)
            and values.between(limits.low, limits.high).mean() < 0.5
        ):
            missed.append(output.label)
    return f"Kept for validation, and missed by most fits: {some_of(missed)}." if missed else None
