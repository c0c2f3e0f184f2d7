"""What a person typed, within Markdown of the kit's. It must reach the student as it was typed."""

import html
import re
from collections.abc import Callable

FENCE = "\x1e"  # stands on both sides of such words, until the text is finished
# As in Pandoc, so that "$5 and $6" is none: no space within its dollars, and no digit after them.
FORMULA = re.compile(r"(\$\$[^$]+\$\$|\$(?!\s)[^$\n]+(?<!\s)\$(?!\d))")
SPECIAL = re.compile(r"[\\`*_\[\]#~|>]|^(?=[-+=])|(?<=^\d)(?=[.)] )", re.MULTILINE)


def as_typed(text: str) -> str:
    """Return the words, set apart from the kit's."""
    return FENCE + text.replace(FENCE, " ") + FENCE


def finished(text: str, of_the_kits: Callable[[str], str], is_rendered: bool) -> str:
    """Return the text with a change made to the kit's own words alone."""
    parts = text.split(FENCE)
    parts[::2] = map(of_the_kits, parts[::2])
    if is_rendered:
        parts[1::2] = map(_escaped, parts[1::2])
    return "".join(parts)


def _escaped(text: str) -> str:
    """Return Markdown that shows this very text. A formula between dollars stays one."""
    parts = FORMULA.split(text)
    for index, part in enumerate(parts):
        if index % 2:
            parts[index] = part.replace("<", "< ").replace("|", r"\vert ")
        else:
            plain = SPECIAL.sub(lambda match: "\\" + match[0], part)
            plain = plain.replace("&", "&amp;").replace("<", "&lt;").replace("\n", "  \n")
            parts[index] = plain.replace("$", r"<span>\$</span>")
    return "".join(parts)


def as_html(text: str) -> str:
    """Return HTML that shows this very text. MathJax pairs no dollar that stands in a span."""
    parts = [html.escape(part) for part in FORMULA.split(text)]
    parts[::2] = [part.replace("$", "<span>$</span>") for part in parts[::2]]
    return "".join(parts)
