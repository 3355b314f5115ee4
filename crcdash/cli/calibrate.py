"""`crcdash calibrate` and `crcdash design`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import crcdash
from crcdash.cli.failures import plain_failures
from crcdash.errors import InputError
from crcdash.wording import counted, percent

if TYPE_CHECKING:
    from crcdash.results import Calibration

Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]


def calibrate(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    study: Annotated[
        Path | None, Argument(metavar="[STUDY.toml]", help="Options replace its settings.")
    ] = None,
    preset: Annotated[str | None, Option(metavar="quick|paper", help="Default: quick.")] = None,
    targets: Annotated[
        Path | None, Option(metavar="FILE", help="A table with the columns name and value.")
    ] = None,
    criterion: Annotated[
        str | None, Option(metavar="sse|poisson|both|chi-square", help="Default: sse.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="S", help="The search seed. Default: 1.")] = None,
    budget: Annotated[
        int | None, Option(metavar="N", help="The most simulations to spend.")
    ] = None,
    posterior: Annotated[bool, Option("--posterior", help="Draw a posterior too.")] = False,
    priors: Annotated[
        Path | None, Option(metavar="FILE", help="Default: uniform on the bounds.")
    ] = None,
    sensitivity: Annotated[
        bool, Option("--sensitivity", help="Add Sobol indices and identifiability.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Search for parameter sets that fit the targets, and check them on the simulator."""
    with plain_failures():
        result = crcdash.calibrate(
            study,
            preset=preset,
            targets=targets,
            criterion=criterion,
            seed=seed,
            budget=budget,
            posterior=posterior or None,
            priors=priors,
            sensitivity=sensitivity or None,
            scheduler=scheduler,
            out=out,
        )
    _print_outcome(result)
    typer.echo(f"Run {result.id} is in {out}")


def design(
    study: Annotated[Path, Argument(metavar="STUDY.toml", help="Its bounds name the parameters.")],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
) -> None:
    """Write the first sets to simulate, for a model that runs elsewhere."""
    from crcdash.io.tables import check_output_file, write_table

    with plain_failures():
        check_output_file(out)
        if out.exists():
            raise InputError({str(out): "exists, and may have been simulated; choose another name"})
        table = crcdash.design(study)
        out.parent.mkdir(parents=True, exist_ok=True)
        write_table(table, out)
    typer.echo(f"{counted(len(table), 'simulation')} to run are in {out}")


def _print_outcome(result: "Calibration") -> None:
    from crcdash.reporting.posterior_verdict import posterior_verdict
    from crcdash.reporting.verdict import verdict_of
    from crcdash.study.criteria import CRITERION_LABELS

    for criterion in result.study.criteria:
        predicted, simulated = (
            percent(result.closeness(criterion, kind).share_within_2_percent)
            for kind in ("predicted", "simulated")
        )
        points = counted(len(result.fronts[criterion]), "front point")
        typer.echo(
            f"{CRITERION_LABELS[criterion]}: {points}. "
            f"Within 2% of every target: {predicted} as predicted, "
            + (
                f"{simulated} when simulated."
                if result.closeness(criterion, "simulated").sets
                else "and none simulated."
            )
        )
    verdicts = [
        verdict_of(result),
        *([posterior_verdict(result, result.sampling)] if result.sampling else []),
    ]
    for verdict in verdicts:
        typer.echo(
            "\n".join(
                [f"{verdict.headline}.", *verdict.findings, *verdict.cautions, verdict.method]
            )
        )
    if result.study.wants_sensitivity:
        typer.echo("\n".join(result.identifiability))
