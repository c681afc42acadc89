"""Spread a job's independent pieces over the cores that it was given."""

import multiprocessing
import os
from collections.abc import Callable, Sequence

from veribayes.pipeline.jobs import THREADS_VARIABLE


def share_out[T](write: Callable[[T], None], pieces: Sequence[T]) -> None:
    """`write` runs in forks of this process, so all that it leaves behind is files."""
    count = min(int(os.environ[THREADS_VARIABLE]), len(pieces))
    written = _write_in_forks(write, pieces, count) if count > 1 else [False] * len(pieces)
    for piece, done in zip(pieces, written, strict=True):
        if not done:
            write(piece)  # a fork's error comes again here, where the job reports it


def _write_in_forks[T](write: Callable[[T], None], pieces: Sequence[T], count: int) -> list[bool]:
    """Each process takes the next piece once it is free. Returns which pieces were written."""
    context = multiprocessing.get_context("fork")
    written, waiting = context.RawArray("b", len(pieces)), context.Value("i", count)

    def write_from(index: int) -> None:
        while index < len(pieces):
            write(pieces[index])
            written[index] = True
            with waiting.get_lock():
                index, waiting.value = waiting.value, waiting.value + 1

    helpers = [context.Process(target=write_from, args=(n,), daemon=True) for n in range(1, count)]
    for helper in helpers:
        helper.start()
    try:
        write_from(0)
    finally:
        for helper in helpers:  # none may write once the job has ended
            helper.join()
    return list(map(bool, written))
