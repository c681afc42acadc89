import re
from pathlib import Path

from veribayes.pipeline import interrupts

interrupts.handle()  # before the imports that take time

from veribayes.pipeline import fork_launch
from veribayes.pipeline import resources as needs
from veribayes.pipeline.jobs import PLAN_VARIABLE
from veribayes.pipeline.keeper import Keeper
from veribayes.pipeline.plan import member_shards, shards
from veribayes.pipeline.run import HISTORY, begin
from veribayes.pipeline.scheduler import Scheduler
from veribayes.pipeline.terminal.narrator import Narrator
from veribayes.storage import layout
from veribayes.storage.layout import ANALYSES, COMPARISONS, DATA, LOGS, STUDIES

# No `configfile:`, which would merge the examples into a user's own config.
plan = begin(
    workflow.overwrite_configfiles,
    workflow.config_settings.config,
    home=Path(workflow.basedir),
    on_cluster_node=workflow.remote_exec,
)
project = plan.project
scheduler = Scheduler(workflow)
keeper = Keeper(plan, scheduler)
narrator = Narrator(project, scheduler)
VALIDATED = plan.names("validate")

# `script:` would rerun after a mere checkout. -P keeps the user's files from shadowing modules.
# The interpreter comes through the environment, so that moving it reruns nothing either.
RUN = '"$VERIBAYES_PYTHON" -P -m veribayes.pipeline.stages {params.stage} {threads} {log:q} {params.job:q} 2> {log:q}'


envvars:
    PLAN_VARIABLE,


# The SLURM profile gives each submitted job one turn, so the members of a group share one core.
resource_scopes:
    turns="local",


if workflow.remote_exec:  # a node sizes the group again, without the profile
    workflow.register_resource("turns", 1)


onstart:
    if not workflow.touch:
        keeper.prepare()
        narrator.begin()
        scheduler.read_inputs_once()
        if scheduler.on_cluster:
            fork_launch.stop()
        else:
            fork_launch.start(job.stage for job in scheduler.due())
            scheduler.lift_rate_limit()


onsuccess:
    fork_launch.stop()
    if not workflow.touch:
        keeper.after_success()
        narrator.end()


onerror:
    fork_launch.stop()
    try:
        narrator.end()
    finally:
        keeper.after_failure()


def history(wildcards):
    """Every job depends on this input, so no run gets past it."""
    scheduler.keep_results_current()
    return HISTORY


def missing_outputs(wildcards):
    """Snakemake would not miss a file that no due job reads."""
    return sorted(path for path in keeper.declared if not path.exists())


def job(stage, name=None):
    """A rule's params. The digest covers the job's settings, code and library versions."""
    return {
        "stage": stage,
        "job": lambda wildcards: [name] if name else list(wildcards),
        "digest": lambda wildcards: plan.digests[f"{stage}/{name or wildcards.name}"],
    }


def one_of(names):
    return "|".join(map(re.escape, sorted(names))) or "(?!)"


def table(wildcards):
    return layout.table_of(project.analyses[wildcards.name].data)


def table_record(wildcards):
    return table(wildcards).with_suffix(".json")


def new_rows(wildcards):
    return layout.table_of(project.analyses[wildcards.name].predict)


def draws_unless_exact(wildcards):
    needed = project.analyses[wildcards.name].may_need_draws
    return [ANALYSES / wildcards.name / "posterior.nc"] if needed else []


def compared(wildcards):
    members = project.comparisons[wildcards.name]
    return [ANALYSES / name / file for name in members for file in ("model.json", "loo.parquet")]


def validated(name):
    return [layout.VALIDATED / f"{name}.json"] if name in VALIDATED else []


def validated_tables(wildcards):
    members = project.comparisons.get(wildcards.name, [wildcards.name])
    return sorted({layout.table_of(project.analyses[name].data) for name in members})


def shards_of_members(wildcards):
    numbered = member_shards(project.analyses[wildcards.name])
    return [layout.shard_of_members(wildcards.name, shard) for shard in numbered]


def calibrated_table(wildcards):
    analysis = project.studies[wildcards.name].calibrate.analysis
    return layout.table_of(project.analyses[analysis].data)


def shard_files(wildcards):
    ranges = shards(project.studies[wildcards.name].calibrate)
    return [STUDIES / wildcards.name / "shards" / f"{shard}.csv" for shard in ranges]


def sized(stage, name=None):
    """A rule's resources, which follow the size of its work and double on each retry."""

    def need(wildcards, input):
        return needs.estimate(
            project, stage, [name] if name else list(wildcards), needs.size_mb(input)
        )

    return {
        "turns": int(stage in needs.GROUPED),
        "mem_mb": lambda wildcards, input, attempt: need(wildcards, input).memory(attempt),
        "runtime": lambda wildcards, input, attempt: need(wildcards, input).minutes(attempt),
    }


def drawing_threads(name):
    """On a cluster, the jobs of a group share one core."""
    return lambda wildcards: 1 if scheduler.on_cluster else needs.drawing_threads(project, name)


def captioned(path):
    if path.suffix != ".png":
        return path
    return report(
        str(path),
        caption=str(layout.caption_of(path).absolute()),
        category=path.parent.name,
        labels={"figure": path.stem},
    )
