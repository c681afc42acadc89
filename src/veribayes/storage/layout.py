"""Where each result lives, and which results a config calls for."""

from pathlib import Path
from typing import get_args

from veribayes.config.analyses import Analysis, FigureName
from veribayes.config.project import Project

RESULTS = Path("results")
DATA = RESULTS / "data"
ANALYSES = RESULTS / "analyses"
COMPARISONS = RESULTS / "comparisons"
STUDIES = RESULTS / "studies"
FIGURES = RESULTS / "figures"
TABLES = RESULTS / "tables"
VALIDATED = RESULTS / "validated"
LOGS = RESULTS / "logs"
REPORT = RESULTS / "report.html"
WORD_REPORT = RESULTS / "report.docx"
LEDGER = RESULTS / ".written.json"
PROJECT_TABLES = "_project"  # no entry of a config can have this name
SUMMARY = RESULTS / "summary.txt"
PROVENANCE = RESULTS / "provenance.json"
VERDICTS = RESULTS / "verdicts.json"


def table_of(dataset: str) -> Path:
    return DATA / f"{dataset}.parquet"


def analysis_files(analysis: Analysis) -> dict[str, bool]:
    """Every file that an analysis can have, and whether this one does."""
    sampled = bool(analysis.sampler)
    if analysis.has_members:
        return {"each.csv": True, "each.json": True, "check.json": sampled}
    return {
        **dict.fromkeys(["model.json", "views.json", "loo.parquet", "sensitivity.csv"], True),
        "exact.csv": analysis.exact,
        "reference.csv": not analysis.exact,
        "groups.csv": analysis.has_groups,
        **dict.fromkeys(["posterior.nc", "mcmc.csv", "check.json"], sampled),
        **dict.fromkeys(["sequential.csv", "sequential.json"], bool(analysis.sequential)),
        **dict.fromkeys(["predictions.csv", "predictions.json"], analysis.predict is not None),
    }


def results_of(project: Project, name: str) -> list[Path]:
    """The results of an analysis, a comparison or a study that its figures are drawn from."""
    if name in project.analyses:
        files = analysis_files(project.analyses[name])
        return [ANALYSES / name / file for file, wanted in files.items() if wanted]
    if name in project.comparisons:
        return [COMPARISONS / f"{name}.csv", COMPARISONS / f"{name}.json"]
    record = "sweep.json" if project.studies[name].sweep else "check.json"
    return [STUDIES / name / "summary.csv", STUDIES / name / record]


def question_files(project: Project, name: str) -> list[Path]:
    if name not in project.analyses or not (questions := project.analyses[name].questions):
        return []
    tables = [ANALYSES / name / "questions" / f"{question}.csv" for question in questions]
    return [ANALYSES / name / "questions.json", *tables]


def average_files(project: Project, name: str) -> list[Path]:
    if name not in project.analyses or not project.analyses[name].average:
        return []
    tables = [
        ANALYSES / name / "average" / f"{part}.csv" for part in ("terms", "models", "summary")
    ]
    return [ANALYSES / name / "average.json", *tables]


def reported(project: Project, name: str) -> list[Path]:
    """All that the report reads about an entry, apart from its figures."""
    kinds = (results_of, question_files, average_files)
    return [path for files in kinds for path in files(project, name)]


def shard_of_members(name: str, shard: str) -> Path:
    return ANALYSES / name / "shards" / f"{shard}.json"


def sections(project: Project) -> list[str]:
    return [*project.analyses, *project.comparisons, *project.studies]


def figure_names(project: Project, name: str) -> list[str]:
    if name in project.comparisons:
        return ["comparison"]
    if name in project.studies:
        return ["sweep" if project.studies[name].sweep else "calibration"]
    analysis = project.analyses[name]
    if analysis.has_members:
        return ["each"] if analysis.figures is None else []
    applies = {
        "groups": analysis.has_groups,
        "trace": bool(analysis.sampler),
        "sensitivity": _varies_prior(analysis),
        **dict.fromkeys(["steps", "paths"], bool(analysis.sequential)),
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


def animation_files(project: Project, name: str) -> list[Path]:
    sequential = name in project.analyses and project.analyses[name].sequential
    return [FIGURES / name / "steps.gif"] if sequential and sequential.gif else []


def caption_of(picture: Path) -> Path:
    return picture.with_suffix(".rst")


def drawn_files(project: Project, name: str) -> list[Path]:
    """All that an entry's figures job writes."""
    pictures = figure_files(project, name)
    return [*pictures, *dict.fromkeys(map(caption_of, pictures)), *animation_files(project, name)]


def table_names(project: Project, name: str) -> list[str]:
    if name not in project.analyses:
        return ["summary", "estimates"] if name in project.comparisons else ["summary"]
    return [table for table, wanted in _tables(project.analyses[name]).items() if wanted]


def _tables(analysis: Analysis) -> dict[str, bool]:
    if analysis.has_members:
        return {"each": True}
    return {
        "estimates": True,
        "variance": analysis.has_effects,
        "levels": analysis.has_groups,
        "standardised": True,
        **dict.fromkeys(["means", "contrasts"], not analysis.questions),
        **{f"question-{question}": True for question in analysis.questions},
        **dict.fromkeys(["terms", "models", "averaged"], analysis.average),
        "predictions": analysis.predict is not None,
        "priors": True,
        **dict.fromkeys(["draws", "diagnostics"], bool(analysis.sampler)),
        "sensitivity": _varies_prior(analysis),
    }


def side_by_side(name: str) -> str:
    """The name of such a table among the project's own."""
    return f"side_by_side-{name}"


def report_files(project: Project) -> list[Path]:
    tables = [(name, table) for name in sections(project) for table in table_names(project, name)]
    tables += [(PROJECT_TABLES, table) for table in ("overview", "datasets", "seeds", "versions")]
    tables += [(PROJECT_TABLES, side_by_side(name)) for name in project.report.side_by_side]
    files = [TABLES / name / f"{table}.{kind}" for name, table in tables for kind in ("tex", "csv")]
    word = [WORD_REPORT] if "docx" in project.report.formats else []
    return [REPORT, *word, SUMMARY, PROVENANCE, *files]


def owner_of(path: Path) -> str | None:
    """The name of the dataset, analysis, comparison or study that a result belongs to."""
    if path.parent in (DATA, COMPARISONS):
        return path.stem
    return path.parts[2] if len(path.parts) > 3 and path.parts[2] != PROJECT_TABLES else None


def outdated_folder(number: int) -> Path:
    return RESULTS / ("outdated" if number == 1 else f"outdated-{number}")


def outdated_place(path: Path, folder: Path) -> Path:
    """The report stays in sight, beside the folder."""
    if path == REPORT:
        return RESULTS / f"{folder.name}-{REPORT.name}"
    return folder / path.relative_to(RESULTS)


def is_outdated(path: Path) -> bool:
    return path.parts[1].startswith("outdated")


def _varies_prior(analysis: Analysis) -> bool:
    prior = analysis.prior
    families = {one.family for one in (prior.coefficients, prior.sigma, *prior.terms.values())}
    has_width = bool(families - {"flat", "jeffreys", "known"})
    shaped = analysis.has_effects or analysis.likelihood.spread is not None
    return analysis.sensitivity and (has_width or shaped)
