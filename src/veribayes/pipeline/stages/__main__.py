"""Run one job of the current plan. The arguments are STAGE THREADS LOG NAME [SHARD]."""

import gc
import os
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from veribayes.errors import InputError, ModelWarning
from veribayes.pipeline.jobs import (
    BAD_INPUT_LINE,
    BRIEF_VARIABLE,
    ERROR_MARK,
    FINISHED_MARK,
    PLAN_VARIABLE,
    THREADS_VARIABLE,
)
from veribayes.storage import store
from veribayes.storage.caches import cache_settings

# Several jobs rebuild each model, and one of them is enough to warn the terminal.
_QUIET = {"fetch", "fit", "check", "sequential", "replicates"}
_QUIET |= {"validate", "questions", "average", "members"}
_ACTIVITIES = {
    "fetch": "Reading the table",
    "posterior": "Computing the posterior without MCMC",
    "fit": "Sampling (the first model of its kind is compiled first)",
    "check": "Checking the draws",
    "questions": "Answering the questions",
    "average": "Weighing the terms",
    "members": "Fitting a shard of the members",
    "figures": "Drawing",
    "report": "Writing the report",
}


def main(stage: str, threads: str, log: str, name: str, *shard: str) -> int:
    subject = stage if name == "all" and stage in {"report", "verdict"} else f"'{name}'"
    if BRIEF_VARIABLE in os.environ and stage in _ACTIVITIES:
        print(f"{_ACTIVITIES[stage]} ...", file=sys.stderr)
    with Path(log).open("w", encoding="utf-8", buffering=1) as file:
        print(f"Started {stage} for {subject}.", file=file)

        def record(message: Warning | str, category: type[Warning], *_: object) -> None:
            line = f"Warning for {subject}: {message}"
            print(line, file=file)
            if category is ModelWarning and stage not in _QUIET:
                print(line, file=sys.stderr)

        try:
            _limit_threads(threads)
            os.environ.update(cache_settings())
            plan = store.read_json(Path(os.environ[PLAN_VARIABLE]))
            run = _load(stage)
            warnings.showwarning = record  # type: ignore[assignment]
            warnings.simplefilter("default", ModelWarning)
            run(name, *shard, **plan["settings"][f"{stage}/{name}"])
        except InputError as error:
            file.write(BAD_INPUT_LINE)
            cause = str(error)
        except (OSError, MemoryError) as error:
            cause = str(error) or "Out of memory."
        except KeyboardInterrupt:
            cause = "Interrupted. Run again to go on."
        except Exception as error:
            traceback.print_exc(file=file)
            cause = f"{error!r}. This is a bug; see {log}."
        else:
            print(f"{FINISHED_MARK}{stage} for {subject}.", file=file)
            return 0
        print(f"{ERROR_MARK}{subject}: {cause}", file=file)
    return 1


def _load(stage: str) -> Any:
    if stage == "figures":
        # SciPy is optional to seaborn, and loading it would be a third of this job's start-up.
        sys.modules["scipy"] = None  # type: ignore[assignment]
    gc.disable()  # imports make many objects and no garbage
    run = import_module(f"veribayes.pipeline.stages.{stage}").run
    gc.freeze()
    gc.enable()
    return run


def _limit_threads(threads: str) -> None:
    """Only chains run in parallel. Threaded linear algebra rounds differently for each count."""
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = os.environ["NPROC"] = "1"  # Accelerate, and XLA
    os.environ[THREADS_VARIABLE] = threads


if __name__ == "__main__":
    try:
        status = main(*sys.argv[1:])
    except OSError as error:  # such as a disk too full for the log
        sys.exit(f"Error: {error}")
    gc.freeze()  # collecting at exit takes a quarter of a second
    sys.exit(status)
