# snakemake --profile workflow/profiles/slurm --default-resources slurm_account=A slurm_partition=P
executor: slurm
jobs: 100
local-cores: 2
retries: 2 # each retry doubles memory and time; bad input is not retried
resources: { turns: 1 } # the members of a group run one after another
keep-going: true
rerun-incomplete: true
latency-wait: 30
# sacct, the default, never notices a cancelled job, and hangs on a cluster without accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
