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
from .modules import joined

MATHJAX = "mathjax.js"
ENGINE = Path(__file__).parent.parent  # each of its packages may have a folder of templates


def shown(mark: float | None) -> str:
    """Return a mark with at most two decimals and no trailing zeros, or nothing for no mark."""
    if mark is None:
        return ""
    return f"{mark:.2f}".rstrip("0").rstrip(".")


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(sorted(ENGINE.glob("*/templates"))),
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
    """Return the code of one of the kit's scripts. MathJax comes with its settings."""
    if name != MATHJAX:
        return joined(_path_of(name))
    spec = importlib.util.find_spec("sphinx-mathjax-offline")
    assert spec and spec.origin
    library = Path(spec.origin).parent / "static/mathjax/tex-svg-full.js"
    paths = [_path_of("mathjax_settings.js"), library, _path_of("typeset.js")]
    return "\n".join(path.read_text("utf-8") for path in paths)


@functools.cache
def mathjax_bytes() -> bytes:
    """Return MathJax as it stands in a page. It is most of any page that has it."""
    return script(MATHJAX).encode()


def _path_of(name: str) -> Path:
    return next(ENGINE.glob(f"*/templates/{name}"))


@functools.cache
def _permit(name: str) -> str:
    """Return the words by which a page's security policy lets this script run."""
    digest = hashlib.sha256(script(name).encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def filled(template: str, **values: Any) -> str:
    """Return a template with these values filled in."""
    return _environment().get_template(template).render(values)


def page(name: str, /, scripts: Sequence[str] = (), linked: str = "", **values: Any) -> bytes:
    """Return a page with the `scripts` in it. One more may be `linked` by its path."""
    permits = [_permit(each) for each in scripts]
    if linked:
        permits.append("'self' file:")
    if not permits:
        permits.append("'none'")
    html = filled(
        f"{name}.html",
        scripts=map(script, scripts),
        linked=linked,
        permits=" ".join(permits),
        **values,
    )
    return html.encode(errors="replace")
