"""Follow a page of the manual as a reader would."""

import ast
import contextlib
import io
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

from support import ROOT

import veribayes as vb

BLOCK = re.compile(r"```(\w+) ?(.*)\n((?s:.*?))```(?:\n\n```text\n((?s:.*?))```)?")
NUMBER = re.compile(r"(-?\d[\d,]*(?:\.\d+)?)")


def blocks(page):
    """Each block's language, file name and text, and the output that is shown under it."""
    return BLOCK.findall((ROOT / page).read_text())


def tables(page, heading):
    """The rows of the tables under a heading, as lists of cells."""
    section = (ROOT / page).read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    lines = [line for line in section.splitlines() if line.startswith("| ")]
    rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines]
    return [[cell.strip().replace("\\|", "|") for cell in row] for row in rows]


def follow(page):
    """Save each block that names a file, run the code, and hold it to the output shown."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    names = {}
    for kind, file, text, shown in blocks(page):
        if file:
            Path(file).write_text(text)
        elif kind == "console":
            subprocess.run(text.removeprefix("$ "), shell=True, check=True, env=environment)
        elif kind == "python":
            printed = run_cell(text, names)
            assert not shown or agree(shown, printed), f"{page} shows\n{shown}\nnot\n{printed}"
    return names


def run_cell(code, names):
    """What a notebook would show: model warnings, what is printed, and the last value."""
    statements = ast.parse(code).body
    last = statements.pop().value if isinstance(statements[-1], ast.Expr) else ast.Constant(None)
    with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", vb.ModelWarning)
        warnings.showwarning = lambda message, *_: print(f"ModelWarning: {message}")
        exec(compile(ast.Module(statements, []), "<page>", "exec"), names)
        if (value := eval(ast.unparse(last), names)) is not None:
            print(repr(value))
    return output.getvalue()


def agree(shown, printed):
    """The same words, and numbers within a unit of the last digit shown or a reference's error."""
    ours, theirs = (NUMBER.split(" ".join(text.split())) for text in (shown, printed))
    return ours[::2] == theirs[::2] and all(map(_near, ours[1::2], theirs[1::2]))


def _near(shown, printed):
    unit = 10.0 ** -len(shown.partition(".")[2]) if "." in shown else 0
    expected, found = (float(text.replace(",", "")) for text in (shown, printed))
    return abs(expected - found) <= 1.001 * unit + 0.005 * abs(expected)
