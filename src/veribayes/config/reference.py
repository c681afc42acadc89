"""The JSON Schema and the list of keys, both generated from the config's models.

After changing a model, run `python -m veribayes.config.reference` in the checkout.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from veribayes.config.project import Project

_HEADING = "## Every key\n"
_SCALARS = {"string": "text", "boolean": "true or false"}


def schema_text() -> str:
    """What editors use to complete and check a config."""
    return json.dumps(Project.model_json_schema(), indent=2, ensure_ascii=False) + "\n"


def key_reference() -> str:
    """Markdown, with a table for each section."""
    schema = Project.model_json_schema()
    definitions, sections = schema["$defs"], {"Project": schema}

    def kinds(node: dict[str, Any]) -> Iterator[str]:
        if "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            if "properties" not in definitions[name]:
                yield from kinds(definitions[name])
            else:
                sections.setdefault(name, definitions[name])
                yield f"[{name}](#{name.lower()})"
        elif choices := node.get("anyOf") or node.get("oneOf"):
            yield from (kind for choice in choices for kind in kinds(choice))
        elif "enum" in node or "const" in node:
            yield from map(_code, node.get("enum") or [node["const"]])
        elif "prefixItems" in node:
            yield "two numbers"
        elif inner := node.get("items") or node.get("additionalProperties"):
            yield f"{'list' if 'items' in node else 'mapping'} of {', '.join(kinds(inner))}"
        elif node["type"] != "null":
            yield _SCALARS.get(node["type"], node["type"])

    lines, done = [_HEADING], 0
    while done < len(sections):  # describing one section finds those inside it
        name, section = list(sections.items())[done]
        lines += [f"### {name}\n\n{section['description']}\n"]
        lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
        for key, node in section["properties"].items():
            default = node.get("default")
            shown = "" if default in (None, "", []) or isinstance(default, dict) else _code(default)
            if key in section.get("required", ()) or (key == "family" and "const" in node):
                shown = "required"
            meaning = node.get("description", "").replace("|", "\\|").replace("\n", " ")
            lines.append(f"| `{key}` | {', '.join(kinds(node))} | {shown} | {meaning} |")
        lines, done = [*lines, ""], done + 1
    return "\n".join(lines)


def _code(value: object) -> str:
    return f"`{value if isinstance(value, str) and value.isidentifier() else json.dumps(value)}`"


if __name__ == "__main__":
    readme = Path("config/README.md")
    introduction = readme.read_text(encoding="utf-8").partition(_HEADING)[0]
    readme.write_text(introduction + key_reference(), encoding="utf-8")
    Path("config/schema.json").write_text(schema_text(), encoding="utf-8")
