"""Markdown with mathematics as HTML that runs nothing and fetches nothing."""

import functools
import html
import re
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

MAX_FORMULA = 3000
MATHML_ATTRIBUTES = {
    *("accent", "columnalign", "display", "displaystyle", "fence", "form", "linethickness"),
    *("lspace", "mathvariant", "maxsize", "minsize", "rspace", "stretchy", "width"),
}
# Jupyter also takes these for mathematics.
OTHER_DELIMITERS = re.compile(
    r"\$\$.{0,3000}?\$\$|(\\begin\{(?:align|equation|gather)\*?\}.{0,3000}?\\end\{(?:align|equation|gather)\*?\})"
    r"|\\\[(.{0,3000}?)\\\]|\\\((.{0,3000}?)\\\)",
    re.DOTALL,
)


def _serialised(element: Element) -> str:
    """The converter's own output is not escaped, and lets a formula set links and styles."""
    tag = element.tag if re.fullmatch(r"m[a-z]+", element.tag) else "mrow"
    kept = {name: value for name, value in element.attrib.items() if name in MATHML_ATTRIBUTES}
    attributes = "".join(f' {name}="{html.escape(str(value))}"' for name, value in kept.items())
    inside = html.escape(html.unescape(element.text or "")) + "".join(map(_serialised, element))
    return f"<{tag}{attributes}>{inside}</{tag}>"


def _formula(latex: str, options: dict[str, Any]) -> str:
    as_typed = f"<code>{html.escape(latex)}</code>"
    # A macro can expand without end.
    if len(latex) > MAX_FORMULA or re.search(r"\\(re)?new|\\def|\\let|\\Declare", latex):
        return as_typed
    latex = re.sub(r"\\(begin|end)\{(equation|gather)\*?\}", "", latex)
    latex = re.sub(r"\{align(ed|\*)?\}", "{align*}", latex)
    try:
        display = "block" if options["display_mode"] else "inline"
        return _serialised(convert_to_element(latex, display=display))
    except Exception:  # the converter has no one class for bad input
        return as_typed


@functools.cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["image", "link", "autolink", "reference"])
    return parser.use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=_formula)


def rendered(text: str) -> str:
    def with_dollars(match: re.Match[str]) -> str:
        if match.lastindex is None:  # already between dollars
            return match[0]
        return f"${match[3]}$" if match[3] is not None else f"$${match[1] or match[2]}$$"

    result: str = _parser().render(OTHER_DELIMITERS.sub(with_dollars, text))
    return result
