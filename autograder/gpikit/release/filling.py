"""Filling in the templates of plain files, which lie in handout_files/ and starter_files/."""

from pathlib import Path

import jinja2


def filled_file(template: Path, **values: str) -> bytes:
    """Return the file that a template makes. The values go in as they are, and are not escaped."""
    source = template.read_text("utf-8")
    compiled = jinja2.Template(source, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
    text: str = compiled.render(values)
    return text.encode()
