"""Run one job of the current plan in this process, whose standard error is the job's log."""

import gc
import logging
import os
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path
from types import ModuleType

from veribayes import progress
from veribayes.errors import InputError, ModelWarning
from veribayes.pipeline import jobs
from veribayes.storage import store
from veribayes.storage.caches import cache_settings


def run(stage: str, threads: str, log: str, name: str, *shard: str) -> int:
    """Returns the exit status."""
    subject = stage if name == "all" and stage in {"report", "verdict"} else f"'{name}'"
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    _log(f"{jobs.STARTED_MARK}{stage} for {subject}.")
    try:
        configure_libraries()
        os.environ[jobs.THREADS_VARIABLE] = threads
        plan = store.read_json(Path(os.environ[jobs.PLAN_VARIABLE]))
        module = load(f"veribayes.pipeline.stages.{stage}")
        warnings.showwarning = _log_warning  # type: ignore[assignment]
        warnings.simplefilter("default", ModelWarning)
        progress.logger.setLevel(logging.DEBUG)
        progress.logger.addHandler(_ProgressLog())
        module.run(name, *shard, **plan["settings"][f"{stage}/{name}"])
    except InputError as error:
        sys.stderr.write(jobs.BAD_INPUT_LINE)
        cause = str(error)
    except (OSError, MemoryError) as error:
        cause = str(error) or "Out of memory."
    except KeyboardInterrupt:
        _log("Interrupted.")
        return 1
    except Exception as error:
        traceback.print_exc()
        cause = f"{error!r}. This is a bug; see {log}."
    else:
        _log(f"{jobs.FINISHED_MARK}{stage} for {subject}.")
        return 0
    _log(f"{jobs.ERROR_MARK}{subject}: {cause}")
    return 1


def configure_libraries() -> None:
    """Only chains run in parallel. Threaded linear algebra rounds differently for each count."""
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = os.environ["NPROC"] = "1"  # Accelerate, and XLA
    os.environ.update(cache_settings())


def load(module: str) -> ModuleType:
    gc.disable()  # imports make many objects and no garbage
    try:
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()


class _ProgressLog(logging.Handler):
    """Logs only what has changed."""

    _last = ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() != self._last:
            self._last = record.getMessage()
            _log(f"{jobs.PROGRESS_MARK}{self._last}")


def _log_warning(message: Warning | str, category: type[Warning], *_: object) -> None:
    mark = jobs.WARNING_MARK if category is ModelWarning else f"{category.__name__} of a library: "
    _log(mark + str(message).replace("\n", " "))


def _log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
