"""`crcdash assess`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import crcdash
from crcdash.cli.failures import plain_failures
from crcdash.errors import InputError
from crcdash.io.numerals import parse_number

if TYPE_CHECKING:
    from crcdash.reporting.tables import TextTable
    from crcdash.risk.check import Check

# Output that is piped on Windows cannot hold these.
_PLAIN_SIGNS = str.maketrans({"−": "-", "▲": "*", "χ": "X", "∞": "inf"})


def assess(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with a row for each person.")],
    risk: Annotated[
        list[str], Option(metavar="COLUMN", help="Predicted risks. Repeat it to compare models.")
    ],
    outcome: Annotated[str, Option(metavar="COLUMN", help="Who had the event.")],
    event: Annotated[
        str | None, Option(metavar="VALUE", help="The event's label, unless it is 1, yes or true.")
    ] = None,
    percent: Annotated[bool, Option("--percent", help="Risks run from 0 to 100.")] = False,
    percent_column: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Only these risks run from 0 to 100.")
    ] = None,
    features: Annotated[
        str, Option(metavar="A,B,...", help="Find clusters in these columns, or in 'all' others.")
    ] = "",
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Named subgroups or populations.")
    ] = None,
    id: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="An identifier: never a feature, and kept in corrected.csv."),
    ] = None,
    setting: Annotated[
        str, Option(metavar="external|development", help="Development: fitted to these rows.")
    ] = "external",
    threshold: Annotated[
        str | None, Option(metavar="RISK", help="Who crosses this, such as 0.2 or 20%?")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A folder for the report and corrected risks.")
    ] = None,
) -> None:
    """Check whether predicted risks match what happened."""
    with plain_failures():
        cut = None if threshold is None else _share(threshold)
        result = crcdash.assess(
            file,
            risk,
            outcome,
            event=event,
            percent=percent_column or percent,
            features=[name.strip() for name in features.split(",") if name.strip()],
            group=group,
            id=id or (),
            setting=setting,
            threshold=cut,
            out=out,
        )
    if as_json:
        typer.echo(result.to_json(), nl=False)
    else:
        typer.echo("\n\n".join(_paragraphs(result.check, cut)).translate(_PLAIN_SIGNS))
    if out:
        typer.echo(f"The report and tables are in {out}", err=as_json)


def _share(text: str) -> float:
    try:
        return parse_number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError as error:
        raise InputError({"threshold": str(error)}) from None


def _paragraphs(check: "Check", threshold: float | None) -> Iterator[str]:
    from crcdash.risk.figures import overall, recalibrating, text_tables
    from crcdash.risk.verdict import verdict_of

    for name, model in check.models.items():
        verdict = verdict_of(model)
        yield f"{name}: {verdict}" if len(check.models) > 1 else str(verdict)
        yield _aligned(text_tables.statistics_table(model.statistics, check.setting))
        yield from overall.absences(model)
        for letter, groups in (("C", model.statistics.hl_c), ("H", model.statistics.hl_h)):
            yield from (f"For {letter},{note[1:]}" for note in overall.small_counts(groups))
        for way, table in model.subgroups.items():
            if way != "feature":
                yield _aligned(text_tables.subgroups_table(table, numbered=way == "cluster"))
        if threshold is not None:
            sections = [recalibrating.methods_section(model)]
            if method := recalibrating.usual_method(model):
                sections.append(next(recalibrating.method_sections(model, method, threshold)))
            for section in sections:
                yield from (section.about, *map(_aligned, section.tables), *section.notes)
    if check.differences:
        yield _aligned(text_tables.differences_table(check))


def _aligned(table: "TextTable") -> str:
    rows = [table.headers, *table.rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in rows
    )
