"""Run NUTS on a problem, with one of three engines."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import Sampler
from veribayes.posterior.guide import Guide
from veribayes.regression.draws import Draws
from veribayes.regression.regression import Regression
from veribayes.sampling.latent_problem import LatentProblem
from veribayes.sampling.problem import Problem

_PYMC_IN_USE = threading.Lock()
_SET_BY_PYMC = ("KMP_DUPLICATE_LIB_OK", "XLA_FLAGS")


def problem_for(regression: Regression, guide: Guide | None) -> Problem:
    """With no guide, the textbook model."""
    return (LatentProblem if regression.spec.has_scales else Problem)(regression, guide)


def sample(
    problem: Problem, sampler: Sampler, seed: int, cores: int | None = None, progress: bool = False
) -> tuple[Draws, dict[str, Array]]:
    """Draws and sampler statistics. They do not depend on `cores`."""
    cores = min(cores or _available_cores(), sampler.chains)
    if problem.stays_skewed:  # about a third as many rejections, through shorter steps
        sampler = sampler.model_copy(update={"target_accept": sampler.target_accept ** (1 / 3)})
    if sampler.engine == "nutpie":
        from veribayes.sampling.nutpie_engine import run
        from veribayes.sampling.overlay import Overlay

        overlay = Overlay(problem) if problem.guide and problem.guide.further_modes else None
        positions, statistics = run(overlay or problem, sampler, seed, cores, progress)
        if overlay:
            problem, positions = overlay.plain, overlay.positions(positions, seed)
    else:
        with _borrowing_pymc():
            from veribayes.sampling.pymc_engine import run as run_pymc

            positions, statistics = run_pymc(problem, sampler, seed, cores, progress)
    kept = np.s_[:, sampler.thin - 1 :: sampler.thin]
    # Thinning must not hide a divergence.
    diverging = statistics["diverging"].reshape(sampler.chains, -1, sampler.thin).any(axis=2)
    statistics = {name: values[kept] for name, values in statistics.items()}
    return problem.draws(positions[kept]), statistics | {"diverging": diverging}


def _available_cores() -> int:
    """Those that a scheduler or `taskset` allows, where the system can say."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _borrowing_pymc() -> Iterator[None]:
    """PyMC's settings are global: one fit at a time changes them, and then puts them back."""
    from veribayes.sampling.density import prepare_pytensor

    with _PYMC_IN_USE:
        before = {name: os.environ.get(name) for name in _SET_BY_PYMC}
        try:
            prepare_pytensor()
            import pymc as pm
            import pytensor

            # The empty model hides any that the caller has open.
            with pytensor.config.change_flags(floatX="float64"), pm.Model(model=None):
                yield
        finally:
            for name, value in before.items():
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value
