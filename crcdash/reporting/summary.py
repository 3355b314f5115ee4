"""A run's main figures, for `summary.json`."""

import math
from dataclasses import asdict
from typing import Any

from crcdash.calibration.run import VALUES, Run
from crcdash.calibration.run_file import FORMAT_VERSION
from crcdash.calibration.uncertainty import analysis_of
from crcdash.reporting.cautions import target_checks
from crcdash.reporting.posterior_verdict import posterior_check, posterior_verdict
from crcdash.reporting.verdict import verdict_of


def summarise(run: Run) -> dict[str, Any]:
    summary = {
        "format": FORMAT_VERSION,
        "id": run.id,
        "study": run.study.model_dump(mode="json"),
        "verdict": asdict(verdict_of(run)),
        "verified_fits": len(run.fits),
        "verification": run.verification.model_dump(mode="json"),
        "targets": target_checks(run).to_dict("records"),
        "failed_simulations": len(run.failures),
        "fronts": {
            criterion: {"points": len(run.fronts[criterion])}
            | {kind: asdict(run.closeness(criterion, kind)) for kind in VALUES}
            for criterion in run.study.criteria
        },
        "replications": run.replications.to_dict("records"),
        "criteria_compared": run.comparison.to_dict("records"),
        "surrogates": run.surrogate_forms.to_dict("records"),
        "surrogate_errors": run.surrogate_errors.to_dict("records"),
    }
    if run.sampling:
        summary["posterior"] = run.sampling.model_dump(mode="json") | {
            "trusted": run.sampling.trusted,
            "converged": run.sampling.converged,
            "verdict": asdict(posterior_verdict(run, run.sampling)),
            "check": posterior_check(run).to_dict("records"),
            "marginals": analysis_of(run).narrowing.to_dict("records"),
        }
    return _with_nulls(summary | run.provenance)


def _with_nulls(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nulls(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
