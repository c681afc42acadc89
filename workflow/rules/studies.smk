rule comparison:
    """Analyses ranked by leave-one-out prediction."""
    input:
        compared,
        lambda wildcards: validated(wildcards.name),
    output:
        COMPARISONS / "{name}.csv",
        COMPARISONS / "{name}.json",
    log:
        LOGS / "comparison/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("comparison")),
    priority: 1
    localrule: True
    threads: 1
    resources:
        **sized("comparison"),
    params:
        **job("comparison"),
    shell:
        RUN


rule sweep:
    """Error and coverage over a grid of priors, noise levels and sizes."""
    input:
        history,
    output:
        STUDIES / "{name}" / "summary.csv",
        STUDIES / "{name}" / "sweep.json",
    log:
        LOGS / "sweep/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("sweep")),
    threads: 1
    resources:
        **sized("sweep"),
    params:
        **job("sweep"),
    shell:
        RUN


rule replicates:
    """One shard of a calibration."""
    input:
        calibrated_table,
    output:
        STUDIES / "{name}" / "shards" / "{shard}.csv",
    log:
        LOGS / "replicates/{name}/{shard}.log",
    wildcard_constraints:
        name=one_of(plan.names("replicates")),
    threads: 1
    resources:
        **sized("replicates"),
    params:
        **job("replicates"),
    shell:
        RUN


rule calibration:
    """A calibration's verdict."""
    input:
        shard_files,
    output:
        STUDIES / "{name}" / "summary.csv",
        STUDIES / "{name}" / "check.json",
        STUDIES / "{name}" / "ranks.csv",
    log:
        LOGS / "calibration/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("calibration")),
    localrule: True
    threads: 1
    resources:
        **sized("calibration"),
    params:
        **job("calibration"),
    shell:
        RUN
