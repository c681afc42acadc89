"""Log the estimates straight from a user's file. This job is in no workflow: see `preview`."""

from typing import Any

from veribayes.model import Model
from veribayes.pipeline.early_estimates import log_estimates
from veribayes.pipeline.sources import Source
from veribayes.tables.frames import keeping_lines
from veribayes.tables.read import read_file


def run(name: str, source: dict[str, Any], model: dict[str, Any]) -> None:
    found = Source(**source)
    table = keeping_lines(read_file(found.file, **found.reading))
    arguments: dict[str, Any] = model | {"data": table}
    log_estimates(Model(**arguments))
