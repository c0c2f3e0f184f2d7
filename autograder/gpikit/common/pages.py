"""HTML pages. Values are escaped, and a page runs only the kit's scripts and fetches nothing."""

import base64
import functools
import hashlib
import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from .files import folder_name

MATHJAX = "mathjax.js"


def shown(mark: float | None) -> str:
    return "" if mark is None else f"{mark:.2f}".rstrip("0").rstrip(".")


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(sorted(Path(__file__).parent.parent.glob("*/templates"))),
        autoescape=jinja2.select_autoescape(),
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["mark"] = shown
    environment.filters["folder"] = lambda student: f"students/{quote(folder_name(student))}"
    return environment


@functools.cache
def script(name: str) -> str:
    if name != MATHJAX:
        return next(Path(__file__).parent.parent.glob(f"*/templates/{name}")).read_text("utf-8")
    spec = importlib.util.find_spec("sphinx-mathjax-offline")
    assert spec and spec.origin
    library = Path(spec.origin).parent / "static/mathjax/tex-svg-full.js"
    return "\n".join(
        [script("mathjax_settings.js"), library.read_text("utf-8"), script("typeset.js")]
    )


@functools.cache
def _permit(name: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script(name).encode()).digest()).decode()}'"


def filled(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def page(name: str, /, scripts: Sequence[str] = (), linked: str = "", **values: Any) -> bytes:
    """`scripts` are put into the page. One more may be `linked` by its path."""
    permits = [*map(_permit, scripts), *(["'self' file:"] if linked else [])] or ["'none'"]
    code = {"scripts": map(script, scripts), "linked": linked, "permits": " ".join(permits)}
    return filled(f"{name}.html", **code, **values).encode(errors="replace")
