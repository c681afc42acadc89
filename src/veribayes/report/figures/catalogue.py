"""Every figure, by the name of its file."""

from collections.abc import Callable

from matplotlib.figure import Figure

from veribayes.report.figures import (
    fit,
    groups,
    members,
    posterior,
    predictive,
    sensitivity,
    sequential,
    studies,
    trace,
)
from veribayes.report.figures.style import Style
from veribayes.storage.results import Results

FIGURES: dict[str, Callable[[Results, Style], Figure]] = {
    "fit": fit.fit,
    "posterior": posterior.posterior,
    "groups": groups.groups,
    "model": predictive.model,
    "predictive": predictive.predictive,
    "trace": trace.trace,
    "sensitivity": sensitivity.sensitivity,
    "steps": sequential.steps,
    "paths": sequential.paths,
    "each": members.each,
    "comparison": studies.comparison,
    "sweep": studies.sweep,
    "calibration": studies.calibration,
}
