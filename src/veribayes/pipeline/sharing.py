"""Spread a job's independent pieces over the cores that it was given."""

import multiprocessing
import os
from collections.abc import Callable, Sequence

from veribayes.pipeline.jobs import THREADS_VARIABLE


def share_out[T](write: Callable[[T], None], pieces: Sequence[T]) -> None:
    """`write` runs in forks of this process, so all that it leaves behind is files."""
    count = max(min(int(os.environ[THREADS_VARIABLE]), len(pieces)), 1)

    def write_share(number: int) -> None:
        for piece in pieces[number::count]:
            write(piece)

    fork = multiprocessing.get_context("fork").Process
    helpers = {n: fork(target=write_share, args=(n,), daemon=True) for n in range(1, count)}
    for helper in helpers.values():
        helper.start()
    try:
        write_share(0)
    finally:
        for helper in helpers.values():  # none may write once the job has ended
            helper.join()
    for number, helper in helpers.items():
        if helper.exitcode:
            write_share(number)  # to meet its error here, where the job reports it
