"""What a run and its jobs tell each other, through the environment and the logs."""

PLAN_VARIABLE = "VERIBAYES_PLAN"
THREADS_VARIABLE = "VERIBAYES_THREADS"
BRIEF_VARIABLE = "VERIBAYES_BRIEF"  # Snakemake is quiet, so jobs say what they are doing
ERROR_MARK = "Error in "
FINISHED_MARK = "Finished "
BAD_INPUT_LINE = "The input is at fault, so trying again would not help.\n"
