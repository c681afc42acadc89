"""Fail the run if any check failed. This comes after the report, which must survive."""

from pathlib import Path

from veribayes.errors import InputError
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
    verdicts = {subject: record["verdict"] for subject, record in records.items()}
    store.write_json(layout.VERDICTS, {"verdicts": verdicts})
