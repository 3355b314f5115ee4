"""A run as one HTML file that opens offline."""

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from plotly.io import to_html
from plotly.offline import get_plotlyjs

from crcdash.calibration.run import Run
from crcdash.calibration.uncertainty import analysis_of
from crcdash.reporting import tables, uncertainty_tables
from crcdash.reporting.figures import fits
from crcdash.reporting.figures.convergence import convergence
from crcdash.reporting.figures.failures import failure_map
from crcdash.reporting.figures.front import FrontView
from crcdash.reporting.figures.groups import groups_of
from crcdash.reporting.figures.histograms import parameter_histograms
from crcdash.reporting.figures.model_views import model_figure, thinning_of
from crcdash.reporting.figures.pairs import correlation_map
from crcdash.reporting.figures.posterior import marginals, predictions
from crcdash.reporting.figures.sensitivity import ORDERS, scope_in_words, sensitivity_map
from crcdash.reporting.figures.style import GRAPH_CONFIG, Spec
from crcdash.reporting.figures.surrogate_check import standardised_errors, surrogate_check
from crcdash.reporting.methods import methods_paragraph
from crcdash.reporting.posterior_verdict import DIFFERENCE, posterior_verdict
from crcdash.reporting.selected import Selected, summary_pool
from crcdash.reporting.verdict import verdict_of

_MAX_ROWS = 500


def report_html(run: Run) -> str:
    selected = Selected(run, summary_pool(run))
    groups, front = groups_of(selected), FrontView(Selected(run, "all"), run.study.criteria[0])
    listed = run.fits if len(run.fits) else run.compromises
    figures = {
        "fits": fits.compromises(run)
        if len(run.compromises)
        else fits.fit_spread(Selected(run, "fits" if len(run.fits) else "front")),
        "front": front.in_space(),
        "projections": front.projections(),
        "histograms": parameter_histograms(run.parameters, run.bounds, groups),
        "convergence": convergence(run),
        "surrogates": surrogate_check(run, page=0),
        "standardised": standardised_errors(run, page=0),
    }
    own = [figure for view in run.model.views for figure in view.figures]
    figures |= {figure.name: model_figure(figure, run.study, groups) for figure in own}
    more: dict[str, object] = {}
    if run.sampling:
        figures |= {
            "predictions": predictions(run),
            "marginals": marginals(run),
            "correlations": correlation_map(Selected(run, "posterior")),
        }
        more |= {
            "posterior": posterior_verdict(run, run.sampling),
            "difference": DIFFERENCE,
            "check": uncertainty_tables.check_table(run),
            "marginals": uncertainty_tables.marginals_table(run),
            "further": run.model.survey
            and uncertainty_tables.further_targets_table(run, run.model.survey),
        }
    if run.study.wants_sensitivity:
        figures |= {order: sensitivity_map(run, order) for order in ORDERS}
        more |= {
            "source": analysis_of(run).source,
            "scope": scope_in_words(run),
            "inseparable": uncertainty_tables.identifiability_in_words(run),
            "pairs": uncertainty_tables.pairs_table(run),
        }
    if len(run.failures):
        figures["failures"] = failure_map(run)
    templates = Environment(loader=PackageLoader("crcdash.reporting", "."), autoescape=True)
    return templates.get_template("report.html.jinja").render(
        run=run,
        title=run.study.name or "Calibration report",
        verdict=verdict_of(run),
        methods=methods_paragraph(run),
        showing=selected.in_words,
        own_figures=[(figure, thinning_of(figure, groups)) for figure in own],
        front_is_thinned=front.is_thinned,
        figures={name: _embedded(name, spec) for name, spec in figures.items()},
        sets=tables.sets_table(run, listed.head(_MAX_ROWS), ("simulated",)),
        sets_left_out=max(len(listed) - _MAX_ROWS, 0),
        targets=tables.targets_table(run),
        reasons=len(run.failures) and tables.failure_reasons(run),
        bounds=tables.bounds_table(run),
        errors=tables.surrogate_errors(run),
        diagnostics=tables.surrogate_diagnostics(run),
        about_diagnostics=tables.ABOUT_DIAGNOSTICS,
        forms=tables.surrogate_forms(run),
        study=run.study.to_toml(),
        plotly=Markup(get_plotlyjs()),
        **more,
    )


def _embedded(name: str, spec: Spec) -> Markup:
    height = spec["layout"].get("height", 560)
    return Markup(
        to_html(
            spec,
            config=GRAPH_CONFIG,
            include_plotlyjs=False,
            full_html=False,
            validate=False,
            default_height=f"{height}px",
            div_id=name,
        )
    )
