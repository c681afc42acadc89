# Snakemake reads this by itself. A job that was killed is simply run again.
rerun-incomplete: true
# The default scheduler starts a solver each time that it picks jobs.
scheduler: greedy
