SAMPLED = {name for name in plan.names("each") if project.analyses[name].sampler}


rule members:
    """One shard of the fits that `by` and `responses` stand for."""
    input:
        table,
    output:
        ANALYSES / "{name}" / "shards" / "{shard}.json",
    log:
        LOGS / "members/{name}/{shard}.log",
    wildcard_constraints:
        name=one_of(plan.names("members")),
    threads: 1
    resources:
        **sized("members"),
    params:
        **job("members"),
    shell:
        RUN


rule each:
    """The members' table, and their verdict."""
    input:
        shards_of_members,
    output:
        ANALYSES / "{name}" / "each.csv",
        ANALYSES / "{name}" / "each.json",
        ANALYSES / "{name}" / "check.json",
    log:
        LOGS / "each/{name}.log",
    wildcard_constraints:
        name=one_of(SAMPLED),
    localrule: True
    threads: 1
    resources:
        **sized("each"),
    params:
        **job("each"),
    shell:
        RUN


use rule each as each_without_draws with:
    output:
        ANALYSES / "{name}" / "each.csv",
        ANALYSES / "{name}" / "each.json",
    wildcard_constraints:
        name=one_of(plan.names("each") - SAMPLED),
