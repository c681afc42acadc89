"""Sweep the prior, the noise and the number of rows."""

from typing import Any

from veribayes.config.datasets import Simulation
from veribayes.config.studies import Sweep
from veribayes.regression.simulate import simulate
from veribayes.storage import layout, store
from veribayes.studies.sweep import run_sweep
from veribayes.studies.sweep_conclusions import conclude


def run(
    name: str, sweep: dict[str, Any], simulation: dict[str, Any], probability: float, seed: int
) -> None:
    settings = Simulation.parse(simulation)
    basis = simulate(settings, simulation["seed"]).basis
    grid = Sweep.parse(sweep)
    table = run_sweep(grid, settings, basis, probability, seed)
    store.write_csv(layout.STUDIES / name / "summary.csv", table)
    store.write_json(
        layout.STUDIES / name / "sweep.json",
        {"conclusions": conclude(table, grid, probability), "probability": probability},
    )
