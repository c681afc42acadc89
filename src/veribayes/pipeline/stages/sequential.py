"""The posterior after each row, or at log-spaced steps of a long table."""

from typing import Any

import numpy as np
import pandas as pd

from veribayes.config.analyses import Sequential
from veribayes.errors import InputError
from veribayes.pipeline.stages.inputs import rebuild
from veribayes.reference.exact.posterior import ExactPosterior
from veribayes.reference.exact.sequential import path_of, solutions, spaced_steps
from veribayes.report.views.steps import step_views
from veribayes.storage import layout, store


def run(name: str, model: dict[str, Any], sequential: dict[str, Any]) -> None:
    folder, settings = layout.ANALYSES / name, Sequential.parse(sequential)
    posterior = rebuild(model).exact()  # an improper final posterior is an error, not a marked step
    assert isinstance(posterior, ExactPosterior)
    design, prior = posterior.design, posterior.prior
    wanted = sorted(set(settings.steps or spaced_steps(design)))
    if wanted[-1] > len(design):
        raise InputError(
            f"sequential.steps: the model has {len(design):,} rows, so there is no step "
            f"{wanted[-1]:,}. Choose steps from 0, the prior, to {len(design):,}."
        )
    steps = list(solutions(design, prior, wanted))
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
    views = step_views(posterior, [(n, found) for n, found, _ in steps], settings)
    store.write_csv(folder / "sequential.csv", table)
    store.write_json(folder / "sequential.json", views | {"log_score": path.log_score}, indent=None)
