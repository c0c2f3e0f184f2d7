"""HTML pages. Every value is escaped, and a page may run no script and fetch nothing."""

import functools
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from .files import folder_name


def shown(mark: float | None) -> str:
    return "" if mark is None else f"{mark:.2f}".rstrip("0").rstrip(".")


@functools.cache
def template(name: str) -> jinja2.Template:
    return _environment().get_template(f"{name}.html")


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(sorted(Path(__file__).parent.parent.glob("*/templates"))),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["mark"] = shown
    environment.filters["folder"] = lambda student: f"students/{quote(folder_name(student))}"
    return environment


def page(name: str, **values: Any) -> bytes:
    return template(name).render(values).encode(errors="replace")
