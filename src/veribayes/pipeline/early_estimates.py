"""Hand the estimates to a waiting user, ahead of the rest of a job's work."""

import json
import os
import sys

from veribayes.model import Model
from veribayes.pipeline.jobs import ESTIMATES_MARK, ESTIMATES_VARIABLE, WANTED
from veribayes.reference.base import NoReference
from veribayes.storage import store


def log_estimates(model: Model) -> None:
    if os.environ.get(ESTIMATES_VARIABLE) != WANTED:
        return
    try:
        reference = model.reference()
    except NoReference:  # they will come from the draws
        return
    noted = {
        "formula": model.spec.formula,
        "rows": len(model.design),
        "source": reference.source,
        "parameters": [(one.name, one.support) for one in model.prior.parameters],
        "summary": store.exactly(reference.summary().assign(error=reference.errors)),
    }
    print(ESTIMATES_MARK + json.dumps(noted), file=sys.stderr, flush=True)
