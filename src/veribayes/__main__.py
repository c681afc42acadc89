"""The start of `veribayes` and `python -m veribayes`."""

import gc
import sys

from veribayes.pipeline import fork_launch, interrupts

_OBJECTS_BETWEEN_COLLECTIONS = 500_000  # imports make many objects and no garbage


def main() -> int:
    interrupts.handle()  # before the imports, which take long enough to be interrupted
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if sys.argv[1:2] == ["fit"]:  # the jobs' libraries load while the command and Snakemake do
        sampled = [] if "--exact-only" in sys.argv else ["fit", "check"]
        fork_launch.start(["preview", "fetch", "posterior", *sampled, "figures", "report"])
    from veribayes import cli

    status = cli.main()
    gc.freeze()  # collecting at exit takes a quarter of a second
    return status


if __name__ == "__main__":
    sys.exit(main())
