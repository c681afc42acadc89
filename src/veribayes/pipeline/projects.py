"""Write a new project's files, without ever overwriting what a user has edited."""

import hashlib
import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from veribayes.config.project import Project
from veribayes.config.reference import schema_text
from veribayes.errors import InputError
from veribayes.pipeline.run import DEFAULT_CONFIG
from veribayes.storage import store

_SCHEMA_LINE = "# yaml-language-server: $schema=schema.json\n"


def write_starter(folder: Path) -> Path:
    path = folder / DEFAULT_CONFIG
    if path.exists():
        raise InputError(f"{path} already exists, and was left as it is.")
    _write(path, Path(__file__).with_name("starter.yaml").read_text(encoding="utf-8"))
    return path


def write_generated(folder: Path, config: dict[str, Any]) -> Project:
    """Replaces only a config that this function wrote and that nobody has changed since."""
    project, path = Project.parse(config), folder / DEFAULT_CONFIG
    if path.exists():
        stamp, _, body = path.read_text(encoding="utf-8", errors="replace").partition("\n")
        if stamp != _stamp(body):
            raise InputError(
                f"{path} has been edited, and was left as it is. To run it, use `veribayes run` "
                f"in {folder}. To start afresh, choose another --out."
            )
    text, yaml = io.StringIO(), YAML()
    yaml.width = 1000
    yaml.dump(config, text)
    body = _SCHEMA_LINE + text.getvalue()
    _write(path, f"{_stamp(body)}\n{body}")
    return project


def _stamp(body: str) -> str:
    digest = hashlib.sha256(body.encode()).hexdigest()[:12]
    return f"# Written by `veribayes fit` ({digest}). Edit it freely, then use `veribayes run`."


def _write(path: Path, text: str) -> None:
    store.write_text(path, text)
    if not (schema := path.with_name("schema.json")).exists():
        store.write_text(schema, schema_text())
