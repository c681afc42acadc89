LARGE = {
    name for name, dataset in project.datasets.items() if needs.dataset_mb(dataset) > needs.SMALL_MB
}


rule fetch:
    """Read a table. Downloads run here, on the submit host, which has the network."""
    input:
        history,
    output:
        DATA / "{name}.parquet",
        DATA / "{name}.json",
    log:
        LOGS / "fetch/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("fetch") - LARGE),
    priority: 3
    localrule: True
    threads: 1
    resources:
        **sized("fetch"),
    params:
        **job("fetch"),
    shell:
        RUN


rule simulate:
    """Simulate a table."""
    input:
        history,
    output:
        DATA / "{name}.parquet",
        DATA / "{name}.json",
    log:
        LOGS / "simulate/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("simulate") - LARGE),
    priority: 3
    localrule: True
    threads: 1
    resources:
        **sized("simulate"),
    params:
        **job("simulate"),
    shell:
        RUN


use rule fetch as fetch_large with:
    wildcard_constraints:
        name=one_of(plan.names("fetch") & LARGE),
    localrule: False


use rule simulate as simulate_large with:
    wildcard_constraints:
        name=one_of(plan.names("simulate") & LARGE),
    localrule: False
