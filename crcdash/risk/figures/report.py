"""A risk check as one HTML file that opens offline. It holds no person's row."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import PurePath

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from plotly.io import to_html
from plotly.offline import get_plotlyjs

from crcdash.reporting.figures.style import GRAPH_CONFIG, Spec
from crcdash.risk.check import Check, ModelCheck
from crcdash.risk.corrections import Method
from crcdash.risk.figures.by_features import feature_sections
from crcdash.risk.figures.comparing import model_sections, population_sections
from crcdash.risk.figures.overall import overall_sections
from crcdash.risk.figures.recalibrating import method_sections, methods_section, usual_method
from crcdash.risk.figures.section import Section
from crcdash.risk.verdict import verdict_of


def report_html(check: Check, threshold: float, method: Method | None = None) -> str:
    """`method` is the correction to show in full. The default is each model's best."""
    templates = Environment(loader=PackageLoader("crcdash.risk.figures", "."), autoescape=True)
    return templates.get_template("report.html.jinja").render(
        file=PurePath(check.cohort.table.source).name,
        cohort=check.cohort,
        verdicts={name: verdict_of(model) for name, model in check.models.items()},
        comparison=list(model_sections(check)),
        sections={name: _sections(each, threshold, method) for name, each in check.models.items()},
        embedded=_embedded,
        version=version("crcdash"),
        plotly=Markup(get_plotlyjs()),
    )


def _sections(model: ModelCheck, threshold: float, method: Method | None) -> Iterator[Section]:
    yield from overall_sections(model)
    yield from feature_sections(model)
    yield from population_sections(model)
    yield methods_section(model)
    if shown := method if method in model.recalibrations else usual_method(model):
        yield from method_sections(model, shown, threshold)


def _embedded(spec: Spec, id: str) -> Markup:
    options = {"include_plotlyjs": False, "full_html": False, "validate": False}
    height = f"{spec['layout']['height']}px"
    return Markup(to_html(spec, config=GRAPH_CONFIG, default_height=height, div_id=id, **options))
