"""Every figure, by the name of its file."""

from collections.abc import Callable

from veribayes.report.figures import (
    fit,
    groups,
    members,
    paths,
    posterior,
    predictive,
    sensitivity,
    steps,
    studies,
    trace,
)
from veribayes.report.figures.style import Drawing, Style
from veribayes.storage.results import Results

FIGURES: dict[str, Callable[[Results, Style], Drawing]] = {
    "fit": fit.fit,
    "posterior": posterior.posterior,
    "groups": groups.groups,
    "model": predictive.model,
    "predictive": predictive.predictive,
    "trace": trace.trace,
    "sensitivity": sensitivity.sensitivity,
    "steps": steps.steps,
    "paths": paths.paths,
    "each": members.each,
    "comparison": studies.comparison,
    "sweep": studies.sweep,
    "calibration": studies.calibration,
}
