"""What the report and the live page share: escaped templates, and a script known by its hash."""

import base64
import hashlib

import jinja2


def templates_of(package: str, script: str) -> tuple[jinja2.Environment, str, str]:
    """A package's templates, one script's text, and its digest for a content security policy."""
    loader = jinja2.PackageLoader(package)
    templates = jinja2.Environment(
        loader=loader,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    text = loader.get_source(templates, script)[0]
    return templates, text, base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
