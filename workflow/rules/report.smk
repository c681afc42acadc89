ALL_FIGURES = [
    path for name in layout.sections(project) for path in layout.drawn_files(project, name)
]

# Each entry has its own set of figures, and so its own rule.
for entry in layout.sections(project):
    if layout.drawn_files(project, entry):

        rule:
            name:
                f"figures_{entry}"
            input:
                layout.results_of(project, entry),
            output:
                [captioned(path) for path in layout.drawn_files(project, entry)],
            log:
                LOGS / "figures" / f"{entry}.log",
            group:
                "summaries" if entry in project.analyses else None
            threads: drawing_threads(entry)
            resources:
                **sized("figures"),
            params:
                **job("figures", entry),
            shell:
                RUN


rule report:
    """The report, its tables and the provenance."""
    input:
        ALL_FIGURES,
        [layout.reported(project, name) for name in layout.sections(project)],
        [DATA / f"{name}.json" for name in project.datasets],
    output:
        layout.report_files(project),
    log:
        LOGS / "report.log",
    localrule: True
    threads: 1
    resources:
        **sized("report"),
    params:
        **job("report", "all"),
    shell:
        RUN


rule verdict:
    """Fails if any check failed."""
    input:
        rules.report.output,
    output:
        layout.VERDICTS,
    log:
        LOGS / "verdict.log",
    localrule: True
    threads: 1
    resources:
        **sized("verdict"),
    params:
        **job("verdict", "all"),
    shell:
        RUN
