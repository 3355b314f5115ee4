"""The `crcdash` command. Heavy imports wait until a command needs them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import crcdash
from crcdash.errors import InputError, RunCancelledError, RunFailedError
from crcdash.wording import counted, percent

if TYPE_CHECKING:
    from crcdash.results import Calibration

app = typer.Typer(
    help="Calibrate disease simulation models with Gaussian-process surrogates and NSGA-II.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]


@contextmanager
def _plain_failures() -> Iterator[None]:
    try:
        yield
    except (InputError, RunFailedError, RunCancelledError, OSError) as error:
        for line in str(error).splitlines():
            typer.echo(f"Error: {line}", err=True)
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"crcdash {crcdash.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def serve(
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="P", min=0, max=65535, help="0 picks a free port.")] = 8050,
    scheduler: Scheduler = None,
    study: Annotated[
        list[Path] | None,
        Option(metavar="STUDY.toml", help="Offer this study on the page. May be repeated."),
    ] = None,
    browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Start the dashboard."""
    from crcdash.web.server import serve

    with _plain_failures():
        serve(host, port, scheduler, study or [], browser)


@app.command()
def simulate(
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
    params: Annotated[
        Path | None,
        Option(metavar="FILE", help="A row a set, a column a parameter. Absent ones are default."),
    ] = None,
    engine: Annotated[str, Option(metavar="micro|exact", help="Sampled, or noise-free.")] = "micro",
    cohort: Annotated[int, Option(metavar="N", help="People born.")] = 100_000,
    sex: Annotated[str, Option(metavar="male|female")] = "male",
    ages: Annotated[str, Option(metavar="FROM-TO", help="Ages counted, 0 to 99.")] = "55-79",
    seed: Annotated[int, Option(metavar="S")] = 1,
) -> None:
    """Run the colorectal model, and write each set's prevalences in percent."""
    from crcdash.tables import check_output_file, write_table

    with _plain_failures():
        check_output_file(out)
        table = crcdash.simulate(
            params, engine=engine, cohort=cohort, sex=sex, ages=ages, seed=seed
        )
        out.parent.mkdir(parents=True, exist_ok=True)
        write_table(table, out)


@app.command()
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
        str | None, Option(metavar="sse|poisson|both", help="Default: sse.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="S", help="The search seed. Default: 1.")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Search for parameter sets that fit the targets, and check them on the simulator."""
    with _plain_failures():
        result = crcdash.calibrate(
            study,
            preset=preset,
            targets=targets,
            criterion=criterion,
            seed=seed,
            scheduler=scheduler,
            out=out,
        )
    _print_outcome(result)
    typer.echo(f"Run {result.id} is in {out}")


def _print_outcome(result: "Calibration") -> None:
    from crcdash.runs.verdict import verdict_of
    from crcdash.study.criteria import CRITERION_LABELS

    for criterion in result.study.criteria:
        predicted, simulated = (
            percent(result.closeness(criterion, kind).share_within_2_percent)
            for kind in ("predicted", "simulated")
        )
        points = counted(len(result.fronts[criterion]), "front point")
        typer.echo(
            f"{CRITERION_LABELS[criterion]}: {points}. "
            f"Within 2% of every target: {predicted} as predicted, {simulated} when simulated."
        )
    verdict = verdict_of(result)
    typer.echo("\n".join([f"{verdict.headline}.", *verdict.findings, verdict.method]))
