# Quick jobs have priority, so that bad input is found before any sampling.

EXACT = {name for name in plan.names("posterior") if project.analyses[name].exact}
WITH_GROUPS = {name for name in plan.names("posterior") if project.analyses[name].has_groups}


rule exact:
    """The posterior without MCMC, and all that follows from it."""
    input:
        table,
        table_record,
        draws_unless_exact,
    output:
        ANALYSES / "{name}" / "exact.csv",
        ANALYSES / "{name}" / "sensitivity.csv",
        ANALYSES / "{name}" / "model.json",
        ANALYSES / "{name}" / "views.json",
        ANALYSES / "{name}" / "loo.parquet",
    log:
        LOGS / "posterior/{name}.log",
    wildcard_constraints:
        name=one_of(EXACT),
    priority: 1
    group:
        "summaries"
    threads: 1
    resources:
        **sized("posterior"),
    params:
        **job("posterior"),
    shell:
        RUN


use rule exact as reference with:
    output:
        ANALYSES / "{name}" / "reference.csv",
        ANALYSES / "{name}" / "sensitivity.csv",
        ANALYSES / "{name}" / "model.json",
        ANALYSES / "{name}" / "views.json",
        ANALYSES / "{name}" / "loo.parquet",
    wildcard_constraints:
        name=one_of(plan.names("posterior") - EXACT - WITH_GROUPS),


use rule exact as reference_with_groups with:
    output:
        *rules.reference.output,
        ANALYSES / "{name}" / "groups.csv",
    wildcard_constraints:
        name=one_of(WITH_GROUPS),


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
    threads: lambda wildcards: needs.sampling_threads(project, wildcards.name)
    resources:
        **sized("fit"),
    params:
        **job("fit"),
    shell:
        RUN


rule check:
    """The draws against the posterior without MCMC, ending in a verdict."""
    input:
        table,
        ANALYSES / "{name}" / "posterior.nc",
    output:
        ANALYSES / "{name}" / "mcmc.csv",
        ANALYSES / "{name}" / "check.json",
    log:
        LOGS / "check/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("check")),
    group:
        "summaries"
    threads: 1
    resources:
        **sized("check"),
    params:
        **job("check"),
    shell:
        RUN
