"""What a run's posterior is worth, in words and figures."""

import numpy as np
import pandas as pd

from crcdash.calibration.posterior_record import (
    MAX_PARETO_K,
    MAX_R_HAT,
    MIN_EFFECTIVE_SHARE,
    Fault,
    PosteriorRecord,
)
from crcdash.calibration.run import Run
from crcdash.reporting.verdict import Verdict
from crcdash.wording import some_of

DIFFERENCE = (
    "Pareto sets and fits show where a search went, and how often a value turns up among them says "
    "nothing of how likely it is. Posterior draws turn up in proportion to how well the priors and "
    "the targets support them, so they are the ones to carry into a probabilistic sensitivity "
    "analysis."
)
_FAR_IN_ERRORS = 3
_CAUSES: dict[Fault, str] = {
    "unchecked": "Too few of them have been checked on the simulator.",
    "error": "The surrogate is not accurate enough where they lie.",
    "lost": "Some simulated sets fit as well as the draws do, where there are too few draws.",
    "rejected": "The model fails at some sets like these, and not every draw was tried on it.",
    "misfit": "Even the best of them misses the targets by more than the errors allow. Either the "
    "targets conflict, or the region that fits them was not found.",
}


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
    check = posterior_check(run).assign(label=[output.label for output in run.outputs])
    check = check[run.objectives.fitted]
    findings = [] if record.converged else [_unconverged(record)]
    findings += [_CAUSES[fault] for fault in record.faults]
    findings += dict.fromkeys(_remedy(run, fault) for fault in record.faults)
    if findings:
        findings.insert(0, "Do not rely on these draws.")
    method = _method(record, check)
    if record.trusted:
        method += " The draws passed every check, and are trusted."
    return Verdict(run.posterior_label, findings, method, _cautions(check))


def _method(record: PosteriorRecord, check: pd.DataFrame) -> str:
    draws = f"{record.draws:,} equally weighted draws, {record.distinct_draws:,} of them distinct"
    size = f"The effective sample size is {record.effective_size:,.0f}"
    if record.on == "simulator":
        return (
            f"{draws}, by importance sampling on the model itself. {size}, and the weights' "
            f"Pareto k is {record.pareto_k:.2f}. Every draw was simulated."
        )
    worst = max(record.r_hats, key=record.r_hats.__getitem__)
    method = (
        f"{draws}, from {record.runs} independent runs of tempered sequential Monte Carlo. {size}, "
        f"and the runs agree to an R-hat of {record.r_hats[worst]:.3f} at worst ({worst})."
    )
    if record.on == "exact":
        return f"{method} The likelihood and every output come from the exact engine."
    method += (
        " The likelihood comes from a surrogate, and carries its error: at most "
        f"{(check['surrogate_sd'] / check['se']).max():.2g} times a target's standard error."
    )
    if record.likelihood_error is None:
        return method
    return (
        f"{method} Simulations that it had not seen put the error in the draws' log likelihood at "
        f"{record.likelihood_error:.2f}."
    )


def _unconverged(record: PosteriorRecord) -> str:
    size = f"an effective size of {MIN_EFFECTIVE_SHARE * record.draws:,.0f}"
    if record.on == "simulator":
        return (
            f"A few simulations hold too much of the weight: the draws need {size}, and a Pareto k "
            f"of at most {MAX_PARETO_K}. Raise the budget, or narrow the bounds."
        )
    return (
        f"The sampler did not converge: it needs an R-hat of at most {MAX_R_HAT}, {size}, and "
        "every run tempered to the end. Ask for more draws, narrow the bounds, or fix parameters "
        "that the targets cannot tell apart."
    )


def _remedy(run: Run, fault: Fault) -> str:
    if fault == "misfit":
        return "Check the targets and their errors, the bounds and the priors, or raise the budget."
    if run.verification.engine == "tables":
        return "Simulate next_batch.csv, add it to the tables, and run again."
    if fault == "rejected":
        return "Narrow the bounds to where the model runs, or raise the budget."
    is_noisy = any(each.standard_error for each in run.verification.limits.values())
    return (
        f"Run again with a larger budget{', or with less noise in each run' if is_noisy else ''}."
    )


def _cautions(check: pd.DataFrame) -> list[str]:
    means = check["simulated_mean"].where(check["draws_simulated"] > 0, check["predicted_mean"])
    far = check.loc[(means - check["value"]).abs() > _FAR_IN_ERRORS * check["se"], "label"]
    if far.empty:
        return []
    return [
        f"The draws miss {some_of(far.tolist())} by over {_FAR_IN_ERRORS} standard errors. The "
        "targets may conflict with one another, the priors or the bounds."
    ]
