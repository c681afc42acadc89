"""Where each result lives, and which results a config calls for."""

from pathlib import Path
from typing import get_args

from veribayes.config.analyses import Analysis, FigureName
from veribayes.config.project import FigureFormat, Project

RESULTS = Path("results")
DATA = RESULTS / "data"
ANALYSES = RESULTS / "analyses"
COMPARISONS = RESULTS / "comparisons"
STUDIES = RESULTS / "studies"
FIGURES = RESULTS / "figures"
TABLES = RESULTS / "tables"
LOGS = RESULTS / "logs"
REPORT = RESULTS / "report.html"
OUTDATED_REPORT = RESULTS / "outdated-report.html"
PROJECT_TABLES = "_project"  # no entry of a config can have this name
SUMMARY = RESULTS / "summary.txt"
PROVENANCE = RESULTS / "provenance.json"
VERDICTS = RESULTS / "verdicts.json"
CAPTIONS = Path(__file__).parent.parent / "report" / "captions"


def table_of(dataset: str) -> Path:
    return DATA / f"{dataset}.parquet"


def analysis_files(analysis: Analysis) -> dict[str, bool]:
    """Every file that an analysis can have, and whether this one does."""
    sampled = bool(analysis.sampler)
    return {
        **dict.fromkeys(["model.json", "views.json", "loo.parquet", "sensitivity.csv"], True),
        "exact.csv": analysis.exact,
        "reference.csv": not analysis.exact,
        **dict.fromkeys(["posterior.nc", "mcmc.csv", "check.json"], sampled),
        **dict.fromkeys(["sequential.csv", "sequential.json"], analysis.sequential),
        **dict.fromkeys(["predictions.csv", "predictions.json"], analysis.predict is not None),
    }


def results_of(project: Project, name: str) -> list[Path]:
    """The results of an analysis, a comparison or a study."""
    if name in project.analyses:
        files = analysis_files(project.analyses[name])
        return [ANALYSES / name / file for file, wanted in files.items() if wanted]
    if name in project.comparisons:
        return [COMPARISONS / f"{name}.csv", COMPARISONS / f"{name}.json"]
    record = "sweep.json" if project.studies[name].sweep else "check.json"
    return [STUDIES / name / "summary.csv", STUDIES / name / record]


def sections(project: Project) -> list[str]:
    return [*project.analyses, *project.comparisons, *project.studies]


def figure_names(project: Project, name: str) -> list[str]:
    if name in project.comparisons:
        return ["comparison"]
    if name in project.studies:
        return ["sweep" if project.studies[name].sweep else "calibration"]
    analysis = project.analyses[name]
    applies = {
        "trace": bool(analysis.sampler),
        "sensitivity": _varies_prior(analysis),
        "steps": analysis.sequential,
        "paths": analysis.sequential,
    }
    asked = get_args(FigureName) if analysis.figures is None else analysis.figures
    return [kind for kind in get_args(FigureName) if kind in asked and applies.get(kind, True)]


def figure_formats(project: Project) -> list[str]:
    return list(dict.fromkeys(["png", *project.figures.formats]))


def figure_files(project: Project, name: str) -> list[Path]:
    return [
        FIGURES / name / f"{figure}.{suffix}"
        for figure in figure_names(project, name)
        for suffix in figure_formats(project)
    ]


def table_names(project: Project, name: str) -> list[str]:
    if name not in project.analyses:
        return ["summary"]
    return [table for table, wanted in _tables(project.analyses[name]).items() if wanted]


def _tables(analysis: Analysis) -> dict[str, bool]:
    return {
        "estimates": True,
        "priors": True,
        "diagnostics": bool(analysis.sampler),
        "sensitivity": _varies_prior(analysis),
        "predictions": analysis.predict is not None,
    }


def report_files(project: Project) -> list[Path]:
    tables = [(name, table) for name in sections(project) for table in table_names(project, name)]
    tables += [(PROJECT_TABLES, table) for table in ("overview", "datasets", "seeds", "versions")]
    files = [TABLES / name / f"{table}.{kind}" for name, table in tables for kind in ("tex", "csv")]
    return [REPORT, SUMMARY, PROVENANCE, *files]


def planned_files(project: Project) -> set[Path]:
    files = {*report_files(project), *map(table_of, project.datasets)}
    for name in sections(project):
        files.update(results_of(project, name), figure_files(project, name))
    return files


def possible_files(project: Project) -> set[Path]:
    """What these analyses, comparisons and studies could have written under other settings."""
    files = set()
    for name in sections(project):
        figures = get_args(FigureName) if name in project.analyses else figure_names(project, name)
        files |= {FIGURES / name / f"{a}.{b}" for a in figures for b in get_args(FigureFormat)}
    for name, analysis in project.analyses.items():
        files |= {ANALYSES / name / file for file in analysis_files(analysis)}
        files |= {TABLES / name / f"{a}.{b}" for a in _tables(analysis) for b in ("tex", "csv")}
    return files


def _varies_prior(analysis: Analysis) -> bool:
    prior = analysis.prior
    families = {one.family for one in (prior.coefficients, prior.sigma, *prior.terms.values())}
    has_width = bool(families - {"flat", "jeffreys", "known"})
    return analysis.sensitivity and has_width
