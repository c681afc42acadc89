"""Print a small exact model's estimates while Snakemake is still loading."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from veribayes.config.project import Project
from veribayes.pipeline import jobs
from veribayes.pipeline.logs import marked
from veribayes.pipeline.plan import preview_settings
from veribayes.storage import store

_MOST_BYTES = 1_000_000  # a larger table is not worth reading twice


@contextmanager
def previewing(project: Project, folder: Path) -> Iterator[None]:
    """Solve the only analysis meanwhile. If that is not done, or fails, the run's jobs do it."""
    os.environ[jobs.ESTIMATES_VARIABLE] = jobs.WANTED
    ((name, analysis),) = project.analyses.items()
    file = folder / str(project.datasets[analysis.data].path)
    if not (analysis.exact and file.is_file() and file.stat().st_size < _MOST_BYTES):
        yield
        return
    with tempfile.TemporaryDirectory(prefix="veribayes-") as scratch:
        plan, log = Path(scratch, "plan.json"), Path(scratch, "preview.log")
        store.write_json(plan, {"settings": {f"preview/{name}": preview_settings(project, name)}})
        job = [sys.executable, "-P", "-m", "veribayes.pipeline.stages", "preview", "1", str(log)]
        variables = os.environ | {jobs.PLAN_VARIABLE: str(plan)}
        with (
            log.open("wb") as said,
            subprocess.Popen([*job, name], cwd=folder, env=variables, stdout=said, stderr=said),
        ):
            yield
            from veribayes.pipeline.terminal.estimates import from_log
        for noted in marked(log, jobs.ESTIMATES_MARK):
            print(from_log(noted, project.interval).lstrip(), end="\n\n", flush=True)
            os.environ[jobs.ESTIMATES_VARIABLE] = jobs.SHOWN
