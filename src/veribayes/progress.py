"""How far a long computation is. Nothing is shown unless this logger is set to DEBUG."""

import logging
from collections.abc import Iterator, Sequence
from contextvars import ContextVar

logger = logging.getLogger(__name__)
_in_loop = ContextVar("in_loop", default=False)


def wanted() -> bool:
    """Within a counted loop, only the loop's own progress matters."""
    return logger.isEnabledFor(logging.DEBUG) and not _in_loop.get()


def report(activity: str) -> None:
    if wanted():
        logger.debug(activity)


def report_share(done: int, total: int) -> None:
    logger.debug(f"{100 * done // total}% done")


def counting[T](items: Sequence[T]) -> Iterator[T]:
    outside = _in_loop.set(True)
    try:
        for done, item in enumerate(items):
            report_share(done, len(items))
            yield item
    finally:
        _in_loop.reset(outside)
