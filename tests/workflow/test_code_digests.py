"""A stage that uses a module must rerun when that module changes."""

import grimp
import pytest

from veribayes.pipeline.code import SOURCES

# These only define types, paths and settings, whose effects reach a job through its settings.
INERT = ("arrays", "caches", "config", "errors", "jobs", "layout", "limits", "pipeline", "store")
# `Model` imports these for methods that only the listed stages call.
ON_DEMAND = {
    "mcmc": {"fit", "replicates"},
    "precondition": {"fit", "replicates"},
    "checks.verdict": {"compare"},
    "checks.agreement": {"compare"},
    "checks.psis": {"robust"},
    "studies.sensitivity": {"exact"},
    "studies.calibration": {"calibration"},
}


@pytest.mark.parametrize("stage", SOURCES)
def test_every_imported_module_is_digested(stage):
    graph = grimp.build_graph("veribayes", exclude_type_checking_imports=True, cache_dir=None)
    used = {
        name.removeprefix("veribayes.")
        for name in graph.find_upstream_modules(f"veribayes.stages.{stage}")
    }
    covered = [part.removesuffix(".py").replace("/", ".") for part in SOURCES[stage][0]]
    unused = [module for module, stages in ON_DEMAND.items() if stage not in stages]
    assert {name for name in used if not name.startswith((*covered, *INERT, *unused))} == set()
