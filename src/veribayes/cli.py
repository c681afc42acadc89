"""The `veribayes` command."""

import argparse
import contextlib
import io
import logging
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

from veribayes.config.datasets import Reading
from veribayes.config.likelihood import FamilyName
from veribayes.config.project import read_config
from veribayes.errors import InputError
from veribayes.pipeline import interrupts, projects
from veribayes.pipeline.preview import previewing
from veribayes.pipeline.run import DEFAULT_CONFIG

_PACKAGE = Path(__file__).parent
# A wheel carries the workflow inside the package; a checkout has it at the top.
_HOME = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent.parent
_LISTS: dict[str, dict[str, Any]] = {
    "missing_values": {"action": "append", "nargs": "?"},
    "names": {"action": "extend", "nargs": "+"},
}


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
            return _fit(options)
        return _run(extra)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="veribayes", description="Bayesian regression that checks itself."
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
    fit.add_argument("file", type=Path, help="a table's file, or a folder of Parquet files")
    fit.add_argument("formula", help='such as "log(height) ~ age + `dose (mg)`"')
    fit.add_argument("--out", type=Path, required=True, metavar="DIR", help="the project's folder")
    fit.add_argument("--exact-only", action="store_true", help="skip the sampler and its check")
    fit.add_argument("--drop-missing", action="store_true", help="leave out rows with gaps")
    fit.add_argument("--where", help="keep the rows where this holds, such as 'age > 10'")
    fit.add_argument("--weights", metavar="COLUMN", help="a column of precision weights")
    family = fit.add_mutually_exclusive_group()
    family.add_argument("--family", choices=get_args(FamilyName), help="default: normal")
    family.add_argument("--robust", action="store_true", help="use Student-t noise, for outliers")
    fit.add_argument("--success", metavar="VALUE", help="for bernoulli, the value that counts as 1")
    fit.add_argument("--trials", metavar="COLUMN", help="for binomial, each row's trials")
    fit.add_argument("--cores", default="all", metavar="N", help="cores to use (default: all)")
    fit.add_argument("--verbose", action="store_true", help="show Snakemake's full output")
    reading = fit.add_argument_group(
        "reading the file, where it cannot be worked out",
        "Repeat --missing-values for each value, or give it alone for an empty list. "
        "Write --names a b c, or --names a,b,c.",
    )
    for name, field in Reading.model_fields.items():
        reading.add_argument(
            f"--{name.replace('_', '-')}",
            **_LISTS.get(name, {}),
            metavar="VALUE",
            help=str(field.description).replace("%", "%%"),
        )
    init = command("init", "write a small working project to edit", "It fits the iris data.")
    init.add_argument("folder", type=Path, metavar="DIR", help="gets config/config.yaml")
    command(
        "run",
        "run the project in the current folder",
        "Arguments go to Snakemake: try --cores 4, --dry-run, --keep-going, --verbose, "
        "--configfile FILE, --profile slurm, or a target such as `figures`.",
    ).usage = "veribayes run [SNAKEMAKE ARGS]"
    return parser


def _config_for(options: argparse.Namespace) -> dict[str, Any]:
    file, folder = options.file.expanduser().resolve(), options.out.resolve()
    if not file.exists():
        raise InputError(f"There is no file {options.file}.")
    if folder.is_relative_to(file):
        raise InputError(f"--out lies inside the table {options.file}. Choose a folder beside it.")
    # A relative path survives moving the project together with its data.
    nearby = file.is_relative_to(folder.parent)
    dataset: dict[str, Any] = {"path": os.path.relpath(file, folder) if nearby else str(file)}
    dataset |= {name: getattr(options, name) for name in Reading.model_fields}
    if options.missing_values:
        dataset["missing_values"] = [cell for cell in options.missing_values if cell is not None]
    if len(dataset.get("names") or ()) == 1:
        dataset["names"] = options.names[0].split(",")
    family = "student_t" if options.robust else options.family
    likelihood = {"family": family, "success": options.success, "trials": options.trials}
    likelihood = {key: value for key, value in likelihood.items() if value is not None}
    analysis = {
        "data": "data",
        "formula": options.formula,
        "where": options.where,
        "weights": options.weights,
        "missing": "drop" if options.drop_missing else None,
        "likelihood": likelihood or None,
        "sampler": False if options.exact_only else None,
    }
    dataset, analysis = (
        {key: value for key, value in entry.items() if value is not None}
        for entry in (dataset, analysis)
    )
    return {"title": file.name, "datasets": {"data": dataset}, "analyses": {"main": analysis}}


def _fit(options: argparse.Namespace) -> int:
    if options.out.is_file():
        raise InputError(f"--out names a folder for the project, but {options.out} is a file.")
    project = projects.write_generated(options.out, _config_for(options))
    with previewing(project, options.out):
        import snakemake.cli  # noqa: F401  (which takes as long)
        from snakemake.logging import logger

    logger.addFilter(partial(_explain_lock, options.out))
    verbose = ["--verbose"] * options.verbose
    return _run(["--directory", str(options.out), "--cores", options.cores, *verbose])


def _explain_lock(folder: Path, record: logging.LogRecord) -> bool:
    """Snakemake's advice is to add --unlock, which `fit` does not take."""
    if getattr(record, "exception", None) == "LockException":
        record.msg = (
            f"Error: {folder} is locked by another run. If that run was killed, use "
            f"`veribayes run --unlock --directory {shlex.quote(str(folder))}`, and try again."
        )
    return True


def _run(arguments: list[str]) -> int:
    from snakemake.cli import args_to_api, parse_args
    from snakemake.utils import available_cpu_count

    arguments = ["--snakefile", str(_HOME / "Snakefile"), *_with_packaged_profile(arguments)]
    with contextlib.redirect_stderr(io.StringIO()) as said:  # it announces our own profile
        try:
            parser, options = parse_args(arguments)
        except SystemExit as stop:
            raise InputError(said.getvalue().rpartition("error: ")[2].strip()) from stop
    folder = Path(options.directory or "").resolve()
    if not (options.configfile or (folder / DEFAULT_CONFIG).exists()):
        raise InputError(f"There is no {DEFAULT_CONFIG} in {folder}. Start with `veribayes init`.")
    for path in options.configfile or ():
        read_config(Path(path))  # Snakemake's own complaint would not name the line
    if options.cores is None and options.jobs is None:
        options.cores = available_cpu_count()
    succeeded = args_to_api(options, parser)
    if interrupts.happened() and not succeeded:
        interrupts.announce()
        return 128 + signal.SIGINT
    return 0 if succeeded else 1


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
