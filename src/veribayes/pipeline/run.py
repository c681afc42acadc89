"""The start of a run: its config is read and frozen."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from veribayes.config.project import Project, read_config
from veribayes.errors import InputError
from veribayes.pipeline.jobs import PLAN_VARIABLE
from veribayes.pipeline.plan import Plan

STATE = Path(".snakemake") / "veribayes"
DEFAULT_CONFIG = Path("config") / "config.yaml"
HISTORY = STATE / "history"
"""Every table depends on this file. If .snakemake is deleted, with the record of what each result
was made from, the file is made anew and so are the results."""
_WORDS = {"true": True, "false": False, "null": None, "~": None}


def begin(
    config_files: Sequence[Path], overrides: Mapping[str, Any], home: Path, on_cluster_node: bool
) -> Plan:
    """Read and freeze the config, or stop with a message. `home` holds the Snakefile."""
    os.environ["VERIBAYES_PYTHON"] = sys.executable
    if on_cluster_node:
        return Plan.load(Path(os.environ[PLAN_VARIABLE]))
    paths = config_files or [DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else home / DEFAULT_CONFIG]
    try:
        raw: dict[str, Any] = {}
        for layer in (*(read_config(Path(path)) for path in paths), _typed(overrides)):
            raw = _merged(raw, layer)
        plan = Plan.make(Project.parse(raw))
    except InputError as error:
        sys.exit(f"Error in {', '.join(map(str, paths))}:\n{error}")
    os.environ[PLAN_VARIABLE] = str(plan.save(STATE).resolve())
    if not HISTORY.exists():
        HISTORY.touch()
    return plan


def _typed(value: Any) -> Any:
    """Snakemake leaves the values nested in `--config` as text."""
    if isinstance(value, Mapping):
        return {key: _typed(item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"0|[1-9][0-9]{0,18}", value):  # where text is due, it turns back unchanged
        return int(value)
    return _WORDS.get(value.lower(), value)


def _merged(base: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in layer.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged
