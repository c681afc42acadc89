# Fits wait for these jobs, and yet do not rerun after them: see `Plan.waits_for`.


rule validate:
    """Whether questions can be answered, or models compared, once they are fitted."""
    input:
        validated_tables,
    output:
        layout.VALIDATED / "{name}.json",
    log:
        LOGS / "validate/{name}.log",
    wildcard_constraints:
        name=one_of(VALIDATED),
    priority: 2
    threads: 1
    resources:
        **sized("validate"),
    params:
        **job("validate"),
    shell:
        RUN


rule average:
    """Every subset of the terms, weighed."""
    input:
        table,
    output:
        ANALYSES / "{name}" / "average.json",
        ANALYSES / "{name}" / "average" / "terms.csv",
        ANALYSES / "{name}" / "average" / "models.csv",
        ANALYSES / "{name}" / "average" / "summary.csv",
    log:
        LOGS / "average/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("average")),
    priority: 2
    threads: 1
    resources:
        **sized("average"),
    params:
        **job("average"),
    shell:
        RUN


# Each analysis has its own set of questions, and so its own rule.
for entry in sorted(plan.names("questions")):

    rule:
        name:
            f"questions_{entry}"
        input:
            layout.table_of(project.analyses[entry].data),
            [ANALYSES / entry / "posterior.nc"] if project.analyses[entry].may_need_draws else [],
            validated(entry),
        output:
            layout.question_files(project, entry),
        log:
            LOGS / "questions" / f"{entry}.log",
        priority: 2
        threads: 1
        resources:
            **sized("questions", entry),
        params:
            **job("questions", entry),
        shell:
            RUN
