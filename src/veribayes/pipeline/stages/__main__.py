"""Run one job of the current plan. The arguments are STAGE THREADS LOG NAME [SHARD]."""

import gc
import sys

from veribayes.pipeline import job

if __name__ == "__main__":
    status = job.run(*sys.argv[1:])
    gc.freeze()  # collecting at exit takes a quarter of a second
    sys.exit(status)
