# Quick jobs have priority, so that bad input is found before any sampling.


rule exact:
    """The exact posterior, and all that follows from it."""
    input:
        table,
        table_record,
    output:
        ANALYSES / "{name}" / "exact.csv",
        ANALYSES / "{name}" / "sensitivity.csv",
        ANALYSES / "{name}" / "model.json",
        ANALYSES / "{name}" / "views.json",
        ANALYSES / "{name}" / "loo.parquet",
    log:
        LOGS / "exact/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("exact")),
    priority: 1
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **sized("exact"),
    params:
        **job("exact"),
    shell:
        RUN


rule sequential:
    """The posterior after each row."""
    input:
        table,
    output:
        ANALYSES / "{name}" / "sequential.csv",
        ANALYSES / "{name}" / "sequential.json",
    log:
        LOGS / "sequential/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("sequential")),
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **sized("sequential"),
    params:
        **job("sequential"),
    shell:
        RUN


rule predict:
    """Predictions for new rows."""
    input:
        table,
        new_rows,
        draws_unless_exact,
    output:
        ANALYSES / "{name}" / "predictions.csv",
        ANALYSES / "{name}" / "predictions.json",
    log:
        LOGS / "predict/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("predict")),
    priority: 1
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **sized("predict"),
    params:
        **job("predict"),
    shell:
        RUN


rule fit:
    """Draws from NUTS."""
    input:
        table,
    output:
        ANALYSES / "{name}" / "posterior.nc",
    log:
        LOGS / "fit/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("fit")),
    conda:
        ENVIRONMENT
    threads: lambda wildcards: needs.threads(project.analyses[wildcards.name])
    resources:
        **sized("fit"),
    params:
        **job("fit"),
    shell:
        RUN


rule compare:
    """The draws against the exact posterior, ending in a verdict."""
    input:
        table,
        ANALYSES / "{name}" / "posterior.nc",
    output:
        ANALYSES / "{name}" / "mcmc.csv",
        ANALYSES / "{name}" / "check.json",
    log:
        LOGS / "compare/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("compare")),
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **sized("compare"),
    params:
        **job("compare"),
    shell:
        RUN


rule robust:
    """What follows from a Student-t model's draws."""
    input:
        table,
        table_record,
        ANALYSES / "{name}" / "posterior.nc",
    output:
        ANALYSES / "{name}" / "model.json",
        ANALYSES / "{name}" / "views.json",
        ANALYSES / "{name}" / "loo.parquet",
    log:
        LOGS / "robust/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("robust")),
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **sized("robust"),
    params:
        **job("robust"),
    shell:
        RUN
