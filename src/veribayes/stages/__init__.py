"""One module for each kind of job. Its `run` reads files, calls the library and writes files."""

PLAN_VARIABLE = "VERIBAYES_PLAN"
THREADS_VARIABLE = "VERIBAYES_THREADS"
ERROR_MARK = "Error in "
