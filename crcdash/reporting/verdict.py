"""What a run found, in words. The page, the terminal and `summary.json` all say the same."""

from dataclasses import dataclass

from crcdash.calibration.run import Run
from crcdash.calibration.verification import Diagnosis
from crcdash.reporting.cautions import cautions_of
from crcdash.study.objectives import Output
from crcdash.study.targets import widening
from crcdash.wording import counted, listed, percent


@dataclass(frozen=True)
class Verdict:
    headline: str
    findings: list[str]
    method: str
    cautions: list[str]


_MAX_LIMITS_LISTED = 6
_FEW_RUNS = 5
_ENGINES = {"exact": "the exact engine", "micro": "the microsimulation", "program": "your model"}


def headline_of(run: Run) -> str:
    if len(run.fits):
        return counted(len(run.fits), "verified fit")
    return "No fit was found" if run.verification.diagnosis else "Nothing is verified yet"


def verdict_of(run: Run) -> Verdict:
    diagnosis = run.verification.diagnosis
    findings = _findings(run, diagnosis) if diagnosis else _shortfall(run)
    return Verdict(headline_of(run), findings, _method(run), cautions_of(run))


def _method(run: Run) -> str:
    record, fitted = run.verification, [output for output in run.outputs if output.group]
    if record.engine == "tables":
        method = (
            f"Of {counted(record.simulations, 'run')} in the tables, only sets that crcdash asked "
            f"for can be verified: {record.passed:,} of {record.candidates:,} were."
        )
    else:
        method = (
            f"{record.passed:,} of {record.candidates:,} candidates verified on "
            f"{_ENGINES[record.engine]}. The run used {record.simulations:,} of a budget of "
            f"{record.budget:,} simulations."
        )
    if len(fitted) <= _MAX_LIMITS_LISTED:
        method += (
            " The limits were: "
            f"{'; '.join(f'{o.label} {limits_in_words(run, o)}' for o in fitted)}."
        )
    else:
        groups = listed([f"{o.label} ({len(o.members)})" for o in run.objectives[:12]])
        method += (
            f" The {len(fitted)} targets made {counted(len(run.objectives), 'objective')}: "
            f"{groups}."
        )
    return f"{method} {limits_explained(run)}".strip()


def limits_explained(run: Run) -> str:
    record, targets, sentences = run.verification, run.study.used_targets, []
    limits = [record.limits[target.key] for target in targets]
    if (factor := widening(targets)) > 1.001 and run.provenance.get("intervals_were_widened", True):
        sentences.append(
            f"Each 95% interval was widened {factor:.2f} times, so that the true parameters would "
            "meet all of them 95% of the time."
        )
    is_noisy = record.repeats > 1 and any(each.standard_error for each in limits)
    if is_noisy and record.runs_needed:
        sentences.append(
            f"A set was run again, usually {record.repeats:,} times in all, until the chance that "
            "its true mean is outside the limits was below 5%."
        )
    elif is_noisy:
        sentences.append(
            f"Each verdict is the mean of {record.repeats} fresh runs, which can be inside the "
            "limits when the true mean is not. Run the study again for a stricter test."
        )
    elif record.engine == "program":
        sentences.append("Repeats with other seeds showed no noise.")
    return " ".join(sentences)


def _shortfall(run: Run) -> list[str]:
    match run.verification.ended_by:
        case "budget":
            return ["The budget is spent. Raise it for more fits.", *_cost_of_noise(run)]
        case "noise":
            return [
                "The noise is too large for this budget to verify any set.",
                *_cost_of_noise(run),
            ]
        case "no new fits":
            gap = run.model.min_difference
            return [f"Further starts gave no fit that differs from these by more than {gap}."]
        case "next batch":
            sets = len(run.next_batch.drop_duplicates(run.parameter_names))
            unrecognised = (
                "No row of the tables is from a batch that crcdash asked for, going by its "
                "crcdash_batch, run and parameters. If some are, add their next_batch.csv too."
            )
            return [
                *([] if run.verification.candidates else [unrecognised]),
                f"Simulate the {counted(len(run.next_batch), 'row')} of next_batch.csv "
                f"({counted(sets, 'set')}), each with its seed. Then add that table and its "
                "results to the study's tables, and run again.",
            ]
    return []


def _cost_of_noise(run: Run) -> list[str]:
    needed = run.verification.runs_needed
    if needed <= 2 * _FEW_RUNS:
        return []
    return [
        f"With this much noise, a set takes about {needed:,} runs or more to verify. It would take "
        f"{_FEW_RUNS} if one run's noise were {(needed / _FEW_RUNS) ** 0.5:.2g} times smaller, as "
        f"with {needed / _FEW_RUNS:,.0f} times as many people, or the limits that much wider."
    ]


def limits_in_words(run: Run, output: Output) -> str:
    limits = run.verification.limits[output.key]
    below, above = output.target - limits.low, limits.high - output.target
    if output.target and abs(above - below) < 1e-9 * abs(output.target):
        return f"±{percent(above / abs(output.target))}"
    low = max(limits.low, 0) if run.model.outputs_are_rates else limits.low
    return f"{low:.4g} to {limits.high:.4g}{output.unit}"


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
