"""What a run and its jobs tell each other, through the environment and the logs.

A job writes only to its log. The run reads the logs, and decides what reaches the terminal.
"""

PLAN_VARIABLE = "VERIBAYES_PLAN"
THREADS_VARIABLE = "VERIBAYES_THREADS"
SERVER_VARIABLE = "VERIBAYES_FORK_SERVER"
ESTIMATES_VARIABLE = "VERIBAYES_EARLY_ESTIMATES"
WANTED, SHOWN = "wanted", "shown"  # its values: someone is waiting for them, or has them already
STARTED_MARK = "Started "
PROGRESS_MARK = "Progress: "
ESTIMATES_MARK = "Estimates: "
WARNING_MARK = "Warning: "
ERROR_MARK = "Error in "
FINISHED_MARK = "Finished "
BAD_INPUT_LINE = "The input is at fault, so trying again would not help.\n"
