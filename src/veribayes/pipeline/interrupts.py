"""End on Ctrl-C with a sentence, and no traceback."""

import logging
import signal
import sys
import threading
import time
import warnings
from functools import cache
from typing import Any

_GRACE_SECONDS = 3  # people press twice, and `uv run` passes the signal on a second time
_HEARING_SECONDS = 0.3
_times: list[float] = []


def handle() -> None:
    """For a command's own process. One that was told to ignore Ctrl-C goes on ignoring it."""
    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if usual and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, _interrupt)


def happened() -> bool:
    return bool(_times)


def await_any() -> None:
    """Another thread can see a job die of Ctrl-C before the main thread has heard of it."""
    deadline = time.monotonic() + _HEARING_SECONDS
    while not happened() and time.monotonic() < deadline:
        time.sleep(0.01)


@cache
def announce() -> None:
    """Says it once, however often it is called."""
    print("\nInterrupted. Run again to go on.", file=sys.stderr)


def _interrupt(*_: Any) -> None:
    if _times and time.monotonic() - _times[-1] < _GRACE_SECONDS:
        return
    _times.append(time.monotonic())
    # Whatever goes wrong from now on is an effect of the interruption.
    sys.excepthook = lambda *_: announce()
    sys.unraisablehook = lambda _: None
    logging.getLogger("asyncio").disabled = True
    warnings.simplefilter("ignore")
    raise KeyboardInterrupt
