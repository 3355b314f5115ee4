"""How the searches went, and whether the two criteria led to different places."""

from typing import Any

from dash import html

from crcdash.analysis.comparison import smallest_p
from crcdash.calibration.run import Run
from crcdash.optimize.convergence import STALL_GAIN, STALL_GENERATIONS
from crcdash.reporting.figures.comparison import criteria_distances
from crcdash.reporting.figures.convergence import convergence
from crcdash.study.criteria import CRITERION_LABELS
from crcdash.web.page import Content, Page, PageContext
from crcdash.web.widgets import card, download, graph, table
from crcdash.wording import decimals, p_value


def _layout(context: PageContext) -> list[Any]:
    run = context.run
    most = run.study.settings.generations
    rows = [
        [
            f"{CRITERION_LABELS[row.criterion]} {row.replication}",
            f"{row.generations}" + (" (stopped early)" if row.generations < most else ""),
            decimals(row.hypervolume),
            f"{row.spread:.3g}",
            f"{row.front_size:,}",
        ]
        for row in run.replications.itertuples()
    ]
    headers = ["Search", "Generations", "Hypervolume", "Spread", "Front points"]
    csv = download("CSV", context.address, "replications.csv")
    return [
        card(
            "Convergence",
            graph("convergence", "Convergence of each replication"),
            about="A line for each replication, on the surrogates. Hypervolume reaches 1 when a "
            "point is within 0.01% of every target, and a search stops once it has grown by less "
            f"than {STALL_GAIN:.1%} in {STALL_GENERATIONS} generations or is that near 1. Spread "
            "is low when the front is even and its ends are still.",
            beside=download("CSV", context.address, "convergence.csv"),
        ),
        *([_comparison(context)] if len(run.comparison) else []),
        card("Replications", table("Replications", headers, rows), beside=csv),
    ]


def _comparison(context: PageContext) -> Any:
    run = context.run
    names = {p.name: p.title for p in run.parameters}
    rows = [
        [
            names.get(row.parameter, "All together"),
            decimals(row.between, 2),
            decimals(row.within, 2),
            p_value(row.permutation_p),
            decimals(row.pooled_distance, 2),
            p_value(row.pooled_p),
            p_value(row.control_p),
        ]
        for row in run.comparison.itertuples()
    ]
    headers = ["Parameter", "Between criteria", "Within a criterion", "Permutation p"]
    headers += ["Pooled distance", "Pooled p", "Control p"]
    explanation = html.P(
        "The pooled test is the paper's: all SSE points against all Poisson points. It takes the "
        "relatives on one front for independent draws, so the control, which sets half of the SSE "
        "replications against the other half, is usually just as significant. The p-values of "
        "single parameters are not corrected for their number.",
        className="muted",
    )
    return card(
        "Do the criteria lead to different parameters?",
        html.P(_comparison_in_words(run), id="comparison-verdict"),
        graph("criteria-distances", "Distances between criteria and replications"),
        html.Details(
            [html.Summary("Each parameter's tests"), explanation, table("Tests", headers, rows)]
        ),
        about="By Kolmogorov–Smirnov distance, from 0 for the same values to 1 for no overlap.",
        beside=download("CSV", context.address, "criteria.csv"),
    )


def _comparison_in_words(run: Run) -> str:
    overall, each = run.comparison.iloc[0], run.study.settings.replications
    words = f"Fronts of different criteria are {overall['between']:.2f} apart on average"
    if each == 1:
        return f"{words}. With one replication each, that cannot be set against chance."
    words += (
        f", and replications of one criterion {overall['within']:.2f} apart. Permuting whole "
        f"replications gives p = {overall['permutation_p']:.2g}"
    )
    if (least := smallest_p(each)) > 0.05:
        return f"{words}, but {each} replications each cannot give less than {least:.2g}."
    differ = overall["permutation_p"] <= 0.05
    return f"{words}: {'more than' if differ else 'no more than'} chance explains."


def _content(context: PageContext) -> Content:
    run = context.run
    return {"convergence": convergence(run), "criteria-distances": criteria_distances(run)}


VIEW = Page(_layout, _content)
