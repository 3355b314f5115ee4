"""What a run found, in words. The page, the terminal and `summary.json` all say the same."""

from dataclasses import dataclass

from crcdash.runs.run import Output, Run
from crcdash.runs.verification import Diagnosis
from crcdash.wording import counted, listed, percent


@dataclass(frozen=True)
class Verdict:
    headline: str
    findings: list[str]
    method: str


def verdict_of(run: Run) -> Verdict:
    record, fits = run.verification, len(run.fits)
    engine = "the exact engine" if record.engine == "exact" else "the microsimulation"
    limits = "; ".join(f"{o.label} {limits_in_words(run, o)}" for o in run.outputs)
    method = (
        f"{record.passed:,} of {record.candidates:,} corrected candidates verified on {engine}, "
        f"using {record.simulations:,} of a budget of {record.budget:,} simulations. "
        f"The limits were: {limits}."
    )
    if record.engine == "micro":
        method += (
            f" Each verdict is the mean of {record.repeats} fresh runs, and no limit is nearer "
            "than twice its standard error."
        )
    if record.diagnosis:
        return Verdict("No fit was found", _findings(run, record.diagnosis), method)
    shortfall = {
        "enough fits": [],
        "budget": [
            "What was left of the budget could not cover another start. Raise it for more fits."
        ],
        "no new fits": ["Further starts gave no fit that differs from these by more than 5%."],
    }
    return Verdict(counted(fits, "verified fit"), shortfall[record.ended_by], method)


def limits_in_words(run: Run, output: Output) -> str:
    limits = run.verification.limits[output.key]
    below, above = output.target - limits.low, limits.high - output.target
    if output.target and abs(above - below) < 1e-9 * abs(output.target):
        return f"±{percent(above / abs(output.target))}"
    return f"{max(limits.low, 0):.4g} to {limits.high:.4g}{output.unit}"


def _findings(run: Run, diagnosis: Diagnosis) -> list[str]:
    outputs = {output.key: output for output in run.outputs}
    findings = [
        f"{output.label} was not met even with the other targets ignored: simulations got as far "
        f"as {diagnosis.unmet_alone[key]:.3g}{output.unit}, against {output.target:g}{output.unit}."
        for key, output in outputs.items()
        if key in diagnosis.unmet_alone
    ]
    findings += [
        f"{outputs[one].label} and {outputs[other].label} pull against each other: each was met "
        "alone, but not both at once."
        for one, other in diagnosis.conflicts
    ]
    if not diagnosis.is_complete:
        findings.append("The budget was too small to try each target alone and in pairs.")
    elif not findings:
        findings.append("No single target or pair of targets was found to stand in the way.")
    for side in ("lower", "upper"):
        if names := [name for name, at in diagnosis.pressed.items() if at == side]:
            findings.append(f"The best compromises press {listed(names)} against the {side} bound.")
    if run.verification.ended_by == "budget":
        findings.append(
            "The budget limited the starts that were tried. A larger one may find a fit."
        )
    findings.append(
        "A search cannot prove that no fit exists. Check the targets, or widen the bounds."
    )
    return findings
