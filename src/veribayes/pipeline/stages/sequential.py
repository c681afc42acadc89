"""The posterior after each row, or at log-spaced steps of a long table."""

from typing import Any

import numpy as np
import pandas as pd

from veribayes.pipeline.stages.inputs import rebuild
from veribayes.reference.exact.sequential import path_of, solutions, spaced_steps
from veribayes.report.views.steps import step_views
from veribayes.storage import layout, store


def run(name: str, model: dict[str, Any]) -> None:
    folder, regression = layout.ANALYSES / name, rebuild(model)
    regression.exact()  # an improper final posterior is an error, not a marked step
    design, prior = regression.design, regression.prior
    steps = list(solutions(design, prior, spaced_steps(design)))
    path, size = path_of(steps, prior), len(prior.parameters)
    table = pd.DataFrame(
        {
            "n": np.repeat(path.n, size),
            "parameter": prior.labels * len(path.n),
            "mean": path.mean.ravel(),
            "sd": path.sd.ravel(),
            "log_score": np.repeat(path.log_score, size),
            "proper": np.repeat(path.proper, size),
        }
    )
    views = step_views(design, prior, [(n, found) for n, found, _ in steps], regression.interval)
    store.write_csv(folder / "sequential.csv", table)
    store.write_json(folder / "sequential.json", views | {"log_score": path.log_score}, indent=None)
