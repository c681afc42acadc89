"""The quick reading of imports agrees with Python's own."""

import ast
from importlib import metadata

from veribayes.pipeline import code


def imported(node):
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield "." * node.level + (node.module or "")
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def test_no_import_is_missed():
    for path in code.PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(code.PACKAGE.parent).with_suffix("").parts)
        found = {name for name, _ in code.imports_of(module.removesuffix(".__init__"))}
        assert set(imported(ast.parse(path.read_text(encoding="utf-8")))) <= found, path


def test_libraries_count_for_the_stages_that_use_them():
    assert code.libraries_of("fetch")["python-calamine"] == metadata.version("python-calamine")
    assert {"pymc", "pytensor", "nutpie"} <= code.libraries_of("fit").keys()
    assert not {"pymc", "matplotlib"} & code.libraries_of("posterior").keys()
