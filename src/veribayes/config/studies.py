"""Experiments on simulated data."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from veribayes.config import limits
from veribayes.config.base import Count, Positive, Section

type Grid = Annotated[list[Positive], Field(min_length=1, max_length=100)]
type SimulatedRows = Annotated[int, Field(ge=1, le=limits.SIMULATED_ROWS)]


class Sweep(Section):
    """Fits many simulated datasets, to measure the error of the estimates and the coverage of their
    intervals. Each coefficient has the prior Normal(0, 1/precision), and sigma is known."""

    data: str
    """A simulated dataset. Each replicate draws fresh predictors and noise like it."""
    precision: Grid
    """Prior precisions, α."""
    sigma: Grid | None = None
    """True noise scales. Default: the dataset's."""
    assumed_sigma: Grid | None = None
    """Noise scales that the fit assumes. Default: the true one."""
    n: Annotated[list[SimulatedRows], Field(min_length=1, max_length=100)] | None = None
    """Numbers of rows. Default: the dataset's."""
    replicates: Annotated[int, Field(ge=2, le=limits.SWEEP_REPLICATES)] = 10_000
    """Simulated datasets per cell."""
    truth: Literal["fixed", "prior"] = "fixed"
    """Use the dataset's coefficients, or draw them from the prior in each replicate."""


class Calibration(Section):
    """Simulation-based calibration of an analysis's sampler."""

    analysis: str
    """An analysis with proper priors. Its engine and parameterization are used."""
    replicates: Annotated[int, Field(ge=10, le=limits.CALIBRATION_REPLICATES)] = 200
    """Datasets to simulate from the prior, and fit."""
    shard_size: Count = 250
    """Replicates per job. The result does not depend on it."""
    tune: Annotated[int, Field(ge=10, le=100_000)] = 200
    """Warm-up steps per replicate."""
    thin: Annotated[int, Field(ge=1, le=1000)] = 4
    """Steps taken for each of a replicate's 99 kept draws."""


class Study(Section):
    """Give exactly one of `sweep` and `calibrate`."""

    sweep: Sweep | None = None
    """How much do the prior and the noise matter?"""
    calibrate: Calibration | None = None
    """Is the sampler right across the whole prior?"""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.sweep is None) == (self.calibrate is None):
            raise ValueError("give exactly one of `sweep` and `calibrate`.")
        return self
