"""Fail the run if any check failed. This comes after the report, which must survive."""

import warnings
from pathlib import Path

from veribayes.errors import InputError, ModelWarning
from veribayes.storage import layout, store


def run(name: str, checks: list[str]) -> None:
    records = {Path(path).parent.name: store.read_json(Path(path)) for path in checks}
    failures = [
        f"  {subject}: {record['messages'][0]}"
        for subject, record in records.items()
        if record["verdict"] == "fail"
    ]
    if failures:
        raise InputError("\n".join([f"A check failed. See {layout.REPORT}.", *failures]))
    for subject, record in records.items():
        if record["verdict"] != "pass":  # a run that ends in silence would pass for one
            message = f"'{subject}' has the verdict `{record['verdict']}`. {record['messages'][0]}"
            warnings.warn(message, ModelWarning, stacklevel=1)
    verdicts = {subject: record["verdict"] for subject, record in records.items()}
    store.write_json(layout.VERDICTS, {"verdicts": verdicts})
