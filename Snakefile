from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/analyses.smk"
include: "workflow/rules/questions.smk"
include: "workflow/rules/members.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/report.smk"


rule all:
    """Everything in the config. Fails, after writing the report, if a check fails."""
    default_target: True
    input:
        rules.verdict.output,
        missing_outputs,


rule figures:
    """Every figure, without the report."""
    input:
        ALL_FIGURES,
