"""Timing, and Markdown tables of the results."""

import time


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def row(*cells):
    print(
        "| "
        + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
        + " |"
    )


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
