"""Simulate a table, and keep its true values for the figures."""

from typing import Any

import numpy as np
import pandas as pd

from veribayes.config.datasets import Simulation
from veribayes.pipeline.plan import checksum
from veribayes.regression.design import stack
from veribayes.regression.families import family_of
from veribayes.regression.simulate import simulate, true_scales
from veribayes.storage import layout, store


def run(name: str, simulation: dict[str, Any]) -> None:
    settings = Simulation.parse(simulation)
    simulated = simulate(settings, simulation["seed"])
    curve = None
    if settings.predictor_names == ["x"]:
        x = np.linspace(simulated.table["x"].min(), simulated.table["x"].max(), 200)
        rows = stack(simulated.basis.encode(pd.DataFrame({"x": x})))
        mean = family_of(settings.likelihood).mean(rows @ settings.coefficients, np.ones(1))
        curve = {"x": x, "y": mean}
    truth = {
        "coefficients": dict(zip(simulated.basis.names, settings.coefficients, strict=True)),
        "sigma": settings.sigma,
        "nu": settings.nu,
        "dispersion": settings.dispersion,
        "link": getattr(family_of(settings.likelihood).link, "name", None),
        "groups": true_scales(settings.groups, simulated.basis.names) if settings.groups else {},
        "signal_to_noise": simulated.signal_to_noise,
        "curve": curve,
    }
    store.write_parquet(layout.table_of(name), simulated.table)
    record = {"source": "Simulated", "sha256": checksum(layout.table_of(name)), "rows": settings.n}
    store.write_json(layout.DATA / f"{name}.json", record | {"truth": truth})
