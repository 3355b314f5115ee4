"""What a run's posterior is worth, in words and figures."""

import numpy as np
import pandas as pd

from crcdash.calibration.posterior_record import MAX_R_HAT, MIN_EFFECTIVE_SHARE, PosteriorRecord
from crcdash.calibration.run import Run
from crcdash.reporting.verdict import Verdict
from crcdash.wording import listed

DIFFERENCE = (
    "Pareto sets and fits show where a search went, and how often a value turns up among them says "
    "nothing of how likely it is. Posterior draws turn up in proportion to how well the priors and "
    "the targets support them, so they are the ones to carry into a probabilistic sensitivity "
    "analysis."
)
_FAR_IN_ERRORS = 3


def posterior_check(run: Run) -> pd.DataFrame:
    """By target: what the draws give on the simulator and on the surrogates."""
    draws = run.sets[run.sets["source"] == "draw"]
    simulated, predicted = (
        pd.DataFrame(run.values(draws, kind)) for kind in ("simulated", "predicted")
    )
    errors = run.sampling.surrogate_errors if run.sampling else {}
    return pd.DataFrame(
        {
            "target": [output.key for output in run.outputs],
            "value": run.targets,
            "se": run.objectives.standard_errors,
            "draws_simulated": simulated.count(),
            "simulated_mean": simulated.mean(),
            "simulated_sd": simulated.std(),
            "predicted_mean": predicted.mean(),
            "predicted_sd": predicted.std(),
            "surrogate_sd": [errors.get(output.key, np.nan) for output in run.outputs],
        }
    )


def posterior_verdict(run: Run, record: PosteriorRecord) -> Verdict:
    worst = max(record.r_hats, key=record.r_hats.__getitem__)
    method = (
        f"{record.draws:,} equally weighted draws, {record.distinct_draws:,} of them distinct, "
        f"from {record.runs} independent runs of tempered sequential Monte Carlo. The effective "
        f"sample size is {record.effective_size:,.0f}, and the runs agree to an R-hat of "
        f"{record.r_hats[worst]:.3f} at worst ({worst})."
    )
    check = posterior_check(run)[run.objectives.fitted].assign(
        label=[o.label for o in run.outputs if o.group]
    )
    if record.on == "exact":
        method += " The likelihood and every output come from the exact engine."
    else:
        largest = (check["surrogate_sd"] / check["se"]).max()
        method += (
            " The likelihood comes from the surrogates, and carries their error: at most "
            f"{largest:.2g} times a target's standard error."
        )
        if record.simulations:
            method += (
                f" {record.simulations:,} simulations refined them and checked "
                f"{check['draws_simulated'].min():,} of the draws."
            )
    findings = []
    if not record.converged:
        findings.append(
            f"Do not rely on these draws: they need an R-hat of at most {MAX_R_HAT}, an effective "
            f"size of {MIN_EFFECTIVE_SHARE * record.draws:,.0f}, and every run tempered to the "
            "end. Ask for more draws, narrow the bounds, or fix parameters that the targets cannot "
            "tell apart."
        )
    return Verdict(run.posterior_label, findings, method, _cautions(record, check))


def _cautions(record: PosteriorRecord, check: pd.DataFrame) -> list[str]:
    def named(rows: pd.Series) -> str:
        labels = check.loc[rows, "label"].tolist()
        return listed(labels[:6] + [f"{len(labels) - 6} more"] * (len(labels) > 6))

    found, count = [], check["draws_simulated"]
    if not count.any():
        found.append(
            "No draw has been simulated, so their outputs are predictions only. The next batch "
            "holds some of them."
        )
    means = check["simulated_mean"].where(count > 0, check["predicted_mean"])
    if (far := (means - check["value"]).abs() > _FAR_IN_ERRORS * check["se"]).any():
        found.append(
            f"The draws miss {named(far)} by over {_FAR_IN_ERRORS} standard errors. The targets "
            "may conflict with one another, the priors or the bounds."
        )
    if record.on == "surrogates":
        if (blurred := check["surrogate_sd"] > check["se"]).any():
            found.append(
                f"The surrogates' error exceeds the standard error of {named(blurred)}, so the "
                "posterior is wider than the data alone would make it. More simulations would "
                "sharpen it."
            )
        allowed = np.hypot(check["se"], check["surrogate_sd"]) + 3 * check[
            "simulated_sd"
        ] / np.sqrt(count.clip(lower=1))
        if (biased := (check["simulated_mean"] - check["predicted_mean"]).abs() > allowed).any():
            found.append(
                "The check failed: the simulator disagrees with the surrogates about "
                f"{named(biased)} at these draws."
            )
    return found
