"""The report as one HTML file, which holds its own figures and downloads."""

import base64
import io
import mimetypes
import re

import jinja2
from markupsafe import Markup, escape
from ruamel.yaml import YAML

from veribayes.report.digits import rounded
from veribayes.report.document import Document


def to_html(document: Document, files: dict[tuple[str, str], dict[str, str]]) -> str:
    """`files` has each table's text in each format, by its owner and its name."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("veribayes.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"rounded": rounded, "count": "{:,}".format, "prose": _prose, "uri": _uri}
    pages.globals["files"] = files
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    config, yaml = io.StringIO(), YAML(typ="safe")
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(document.provenance["config"], config)
    template = pages.get_template("report.html")
    return template.render(document=document, project=document.project, config=config.getvalue())


def _prose(text: str) -> Markup:
    """A message as HTML, with what it quotes in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _uri(content: bytes | str, suffix: str) -> Markup:
    kind = mimetypes.types_map.get(suffix, "text/plain")
    encoded = base64.b64encode(content.encode() if isinstance(content, str) else content)
    return Markup(f"data:{kind};base64,{encoded.decode()}")
