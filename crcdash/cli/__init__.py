"""The `crcdash` command. Heavy imports wait until a command needs them."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import crcdash
from crcdash.cli import team
from crcdash.cli.assess import assess
from crcdash.cli.calibrate import Scheduler, calibrate, design
from crcdash.cli.failures import plain_failures

app = typer.Typer(
    help="Calibrate disease simulation models with Gaussian-process surrogates and NSGA-II.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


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
    login: Annotated[
        bool | None, Option(help="Default: needed if others could reach the server.")
    ] = None,
) -> None:
    """Start the dashboard."""
    from crcdash.web.server import serve

    with plain_failures():
        serve(host, port, scheduler, study or [], browser, login)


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
    life_table: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Replaces US mortality. May be given for each sex."),
    ] = None,
    life_table_year: Annotated[
        str | None, Option(metavar="YEAR", help="Where the life table has several.")
    ] = None,
) -> None:
    """Run the colorectal model, and write each set's prevalences in percent."""
    from crcdash.io.output_folder import OutputFolder
    from crcdash.io.tables import to_csv, write_table

    with plain_failures():
        inputs = [path for path in (params, *(life_table or ())) if path]
        folder = OutputFolder(out.parent, out.name, [out.name], inputs)
        is_stream = _is_stream(out)
        if not is_stream:
            folder.check()
        table = crcdash.simulate(
            params,
            engine=engine,
            cohort=cohort,
            sex=sex,
            ages=ages,
            seed=seed,
            life_table={"file": life_table, "year": life_table_year} if life_table else None,
        )
        if is_stream:
            write_table(table, out)
        else:
            folder.write([(out.name, to_csv(table).encode())])


def _is_stream(path: Path) -> bool:
    """Such as /dev/stdout, which links to an empty file when the shell redirects it."""
    is_empty_link = path.is_symlink() and path.is_file() and path.stat().st_size == 0
    return path.is_char_device() or path.is_fifo() or is_empty_link


app.add_typer(team.users, name="users")
_TEAM_COMMANDS = (team.certificates, team.scheduler, team.worker, team.backup, team.restore)
for command in (calibrate, design, assess, *_TEAM_COMMANDS):
    app.command()(command)
