"""Run one job of the current plan. The arguments are STAGE THREADS LOG NAME [SHARD]."""

import gc
import sys

from veribayes.pipeline.forks import run_in_fork

if __name__ == "__main__":
    if (status := run_in_fork(sys.argv[1:])) is None:
        from veribayes.pipeline import job

        status = job.run(*sys.argv[1:])
    gc.freeze()  # collecting at exit takes a quarter of a second
    sys.exit(status)
