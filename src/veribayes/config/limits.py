"""Sizes past which a request is refused, before memory is spent on it."""

DESIGN_COLUMNS = 2_000
DESIGN_CELLS = 2_000_000_000
CATEGORY_LEVELS = 1_000
STORED_VALUES = 100_000_000  # chains × draws × parameters
STORED_STEPS = 4_000_000  # chains × steps; the sampler keeps about 600 bytes of statistics for each
SWEEP_REPLICATES = 1_000_000
SWEEP_ROWS = 1_000_000_000  # replicates × n
CALIBRATION_REPLICATES = 100_000
SIMULATED_ROWS = 20_000_000
SIMULATED_CELLS = 500_000_000
QUESTION_CELLS = 10_000  # combinations of the columns that a question names
QUESTION_ROWS = 100_000  # of its answer; 447 levels have that many pairs
QUESTION_VALUES = 2_000_000_000  # combinations × rows to average over × design columns
QUESTION_LINKED_ROWS = 20_000_000  # combinations × rows, where each goes through a link
MEMBERS = 100_000  # fits from one entry's `by` and `responses`
AVERAGED_TERMS = 20
AVERAGING_OPERATIONS = 200_000_000_000  # many terms of many columns each reach this first
ARVIZ_VALUES = 100_000_000  # rows × draws, in each of the two groups that grow with the rows
GROUP_LEVELS = 200_000  # of the largest grouping factor
OTHER_EFFECTS = 2_000  # level effects of all the other factors and splines together
GROUP_COLUMNS = 5  # that vary by one factor
GROUP_LOO_SECONDS = 1_200  # that `loo(by=...)` would take on one core, as estimated from the sizes
SHAPED_CELLS = 50_000_000  # rows × columns, where `spread` or `ar1` reweighs them at each point
