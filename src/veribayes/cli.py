"""The `veribayes` command."""

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from veribayes import layout
from veribayes.config.datasets import Reading
from veribayes.errors import InputError
from veribayes.jobs import BRIEF_VARIABLE
from veribayes.pipeline import projects
from veribayes.pipeline.run import DEFAULT_CONFIG

_PACKAGE = Path(__file__).parent
# A wheel carries the workflow inside the package; a checkout has it at the top.
_HOME = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent.parent


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options, extra = parser.parse_known_args(arguments)
    if extra and options.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    try:
        if options.command == "init":
            path = projects.write_starter(options.folder)
            print(f"Wrote {path}. Edit it, then use `veribayes run` in {options.folder.resolve()}")
            return 0
        if options.command == "fit":
            projects.write_generated(options.out, _config_for(options))
            return _run(options.out, ["--cores", options.cores, "--quiet", "all"], brief=True)
        return _run(Path(), extra)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="veribayes", description="Bayesian linear regression that checks itself."
    )
    parser.add_argument("--version", action="version", version=version("veribayes"))
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, details: str) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}. {details}"
        return commands.add_parser(name, help=summary, description=description, allow_abbrev=False)

    fit = command(
        "fit",
        "go from a file and a formula to a report",
        'For example: veribayes fit trees.xlsx "height ~ age + site" --out trees',
    )
    fit.add_argument("file", type=Path, help="a CSV, TSV, Excel or Parquet file, or gzipped text")
    fit.add_argument("formula", help='such as "log(height) ~ age + `dose (mg)`"')
    fit.add_argument("--out", type=Path, required=True, metavar="DIR", help="the project's folder")
    fit.add_argument("--exact-only", action="store_true", help="skip the sampler and its check")
    fit.add_argument("--drop-missing", action="store_true", help="leave out rows with gaps")
    fit.add_argument("--where", help="keep the rows where this holds, such as 'age > 10'")
    fit.add_argument("--weights", metavar="COLUMN", help="a column of precision weights")
    fit.add_argument("--robust", action="store_true", help="use Student-t noise, for outliers")
    fit.add_argument("--cores", default="all", metavar="N", help="cores to use (default: all)")
    reading = fit.add_argument_group("reading the file, where it cannot be worked out")
    for name, field in Reading.model_fields.items():
        reading.add_argument(
            f"--{name.replace('_', '-')}",
            action="append" if name == "missing_values" else "store",
            metavar="VALUE",
            help=str(field.description).replace("%", "%%"),
        )
    init = command("init", "write a small working project to edit", "It fits the iris data.")
    init.add_argument("folder", type=Path, metavar="DIR", help="gets config/config.yaml")
    command(
        "run",
        "run the project in the current folder",
        "Arguments go to Snakemake: try --cores 4, --dry-run, --keep-going, --configfile FILE, "
        "--profile slurm, or a target such as `figures`.",
    ).usage = "veribayes run [SNAKEMAKE ARGS]"
    return parser


def _config_for(options: argparse.Namespace) -> dict[str, Any]:
    file, folder = options.file.expanduser().resolve(), options.out.resolve()
    if not file.is_file():
        raise InputError(f"There is no file {options.file}.")
    # A relative path survives moving the project together with its data.
    nearby = file.is_relative_to(folder.parent)
    dataset = {"path": os.path.relpath(file, folder) if nearby else str(file)}
    dataset |= {name: getattr(options, name) for name in Reading.model_fields}
    analysis = {
        "data": "data",
        "formula": options.formula,
        "where": options.where,
        "weights": options.weights,
        "missing": "drop" if options.drop_missing else None,
        "likelihood": {"family": "student_t"} if options.robust else None,
        "sampler": False if options.exact_only else None,
    }
    dataset, analysis = (
        {key: value for key, value in entry.items() if value is not None}
        for entry in (dataset, analysis)
    )
    return {"title": file.name, "datasets": {"data": dataset}, "analyses": {"main": analysis}}


def _run(folder: Path, arguments: list[str], brief: bool = False) -> int:
    def given(*flags: str) -> bool:
        return any(argument.startswith(flags) for argument in arguments)

    if not (folder / DEFAULT_CONFIG).exists() and not given("--configfile", "--directory", "-d"):
        raise InputError(f"There is no {DEFAULT_CONFIG} here. Start with `veribayes init .`.")
    defaults = [] if given("--cores", "-c", "--jobs", "-j", "--profile") else ["--cores", "all"]
    command = [sys.executable, "-P", "-m", "snakemake", *defaults]
    command += ["--snakefile", str(_HOME / "Snakefile"), *_with_packaged_profile(arguments)]
    environment = os.environ | ({BRIEF_VARIABLE: "1"} if brief else {})
    with subprocess.Popen(command, cwd=folder, env=environment) as snakemake:
        # Ctrl-C reaches Snakemake too, which then needs time to stop its jobs.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda number, _: snakemake.send_signal(number))
    dry = given(
        "-n", "--dry", "--report", "--unlock", "--list", "--summary", "--dag", "--rulegraph"
    )
    if (folder / layout.SUMMARY).exists() and (folder / layout.REPORT).exists() and not dry:
        summary = (folder / layout.SUMMARY).read_text(encoding="utf-8")
        print(f"\n{summary}\nReport: {(folder / layout.REPORT).resolve()}")
    return snakemake.returncode


def _with_packaged_profile(arguments: list[str]) -> list[str]:
    """`--profile slurm` means ours, unless the project has a folder of that name."""
    packaged, names = (
        _HOME / "workflow" / "profiles" / "slurm",
        ("slurm", "workflow/profiles/slurm"),
    )
    words = [w for a in arguments for w in (a.split("=", 1) if a.startswith("--profile=") else [a])]
    return [
        str(packaged)
        if flag.endswith("profile") and word in names and not Path(word).exists()
        else word
        for flag, word in zip(["", *words], words, strict=False)
    ]
