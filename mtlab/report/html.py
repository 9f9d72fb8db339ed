"""A comparison as one HTML file that needs nothing else."""

import jinja2

from mtlab.report import units
from mtlab.report.comparison import Comparison

_EXAMPLES = 30


def render_report(comparison: Comparison) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mtlab", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"duration": units.duration, "size": units.size}
    return environment.get_template("report.jinja").render(
        result=comparison,
        corpus=comparison.corpus_facts(),
        examples=comparison.examples(_EXAMPLES),
        scale=max(1.0, *(system.ci[1] for system in comparison.evaluation.systems)),
    )
