"""Markdown as Jupyter shows it, in HTML that runs nothing and fetches nothing.

Like Jupyter, it takes the formulas out before it parses, and leaves them for the page's MathJax.
"""

import base64
import functools
import html
import re
from collections.abc import Callable, Iterator

import nh3
from markdown_it import MarkdownIt

Pictures = Callable[[str], str]  # from what an <img> names to a data URI; raises LookupError
# Nothing may reach across an empty line, and nothing is looked for far ahead.
INSIDE = r"(?:(?!\n[ \t]*\n)(?:\\.|[^\\])){%d,10000}?"
SPECIAL = re.compile(
    r"(?P<code>^[ ]{0,3}(?P<fence>```+|~~~+)[^`\n]*\n.*?(?:^[ ]{0,3}(?P=fence)|\Z)"
    r"|(?<![`\\])(?P<ticks>`++)(?:(?!\n[ \t]*\n).){1,2000}?(?<!`)(?P=ticks)(?!`))"
    r"|(?P<dollar>\\\\?\$)"
    rf"|(?P<formula>\$\${INSIDE % 1}\$\$"
    rf"|\$(?:\\text\w*\{{[^{{}}\n]*\}}|(?!\n[ \t]*\n)(?:\\.|[^\\$])){{1,10000}}\$"
    rf"|\\begin\{{(?P<environment>[A-Za-z]+\*?)\}}{INSIDE % 0}\\end\{{(?P=environment)\}})"
    rf"|\\\\?(?:\((?P<inline>{INSIDE % 1})\\\\?\)|\[(?P<display>{INSIDE % 1})\\\\?\])",
    re.DOTALL | re.MULTILINE,
)
HOLE = "\ue000{}\ue001"  # characters of private use, which mean nothing to Markdown
UNSHOWN = re.compile(r"<(script|iframe|video|audio|object|embed|canvas|form)\b", re.IGNORECASE)
TAGS = nh3.ALLOWED_TAGS - {"area", "map"} | {"font", "tfoot"}
ATTRIBUTES = {
    "*": {"align", "style", "title"},
    "a": {"href"},
    "font": {"color"},
    "img": {"alt", "height", "src", "width"},
    "ol": {"start", "type"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
HIDES_ITS_TEXT = ("script", "style", "iframe")  # to the end, if it is never closed
VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"'<>]+)"""
ATTRIBUTE = rf"\s+(?:[\w:-]+\s*=\s*{VALUE}|(?:open|controls|hidden|scoped|allowfullscreen)\b)"
TAG = re.compile(
    r"(?P<whole><svg\b(?:(?!<svg\b).)*?</svg>|<!--(?:(?!<!--).)*?-->)"
    rf"|</?(?P<name>[A-Za-z][A-Za-z0-9]*)(?:{ATTRIBUTE})*+\s*/?>|<",
    re.DOTALL,
)
STYLES = {"background-color", "color", "font-style", "font-weight", "text-align", "width"}


def note(text: str) -> str:
    """Stands in the place of what cannot be shown."""
    return f"<mark>[{html.escape(text)}]</mark>"


def data_uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def _formula(match: re.Match[str]) -> str:
    """With the delimiters that MathJax looks for; or nothing, if this is none."""
    inside = match["inline"] or match["display"]
    # One backslash may only be escaping a bracket, as in \[1\].
    if inside and (match[0].startswith("\\\\") or re.search(r"[\\^_=]", inside)):
        return rf"\({inside}\)" if match["inline"] else rf"\[{inside}\]"
    return match["formula"] or ""


def formulas(text: str) -> Iterator[str]:
    return filter(None, map(_formula, SPECIAL.finditer(text)))


@functools.cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def no_pictures(name: str) -> str:
    raise LookupError(f"The picture {name} is not here")


def rendered(text: str, pictures: Pictures = no_pictures) -> str:
    held: list[str] = []

    def hold(match: re.Match[str]) -> str:
        if match["dollar"]:
            held.append("<span>$</span>")  # so that MathJax does not pair it with another
        elif formula := _formula(match):
            # In a quotation, each line of the formula begins with the quotation's sign.
            start = text.rfind("\n", 0, match.start()) + 1
            if text[start : match.start()].lstrip().startswith(">"):
                formula = re.sub(r"\n[ \t]*>", "\n", formula)
            held.append(html.escape(formula))
        else:
            return match[0]
        return HOLE.format(len(held) - 1)

    text = text.replace(HOLE[0], "").replace("\r\n", "\n")
    parsed = _with_false_tags_as_text(_parser().render(SPECIAL.sub(hold, text)))
    return cleaned(
        re.sub(HOLE.format(r"(\d+)"), lambda m: "".join(held[int(m[1]) :][:1]), parsed), pictures
    )


def _with_false_tags_as_text(markup: str) -> str:
    """Return the HTML with each `<` escaped that begins no real tag.

    In "if Q<max and Q>0", Markdown finds a tag `max`, and a browser would drop its words.
    """

    def kept(match: re.Match[str]) -> str:
        name = (match["name"] or "").lower()
        if name in HIDES_ITS_TEXT:
            is_real = f"</{name}" in lowered
        else:
            is_real = name in TAGS or bool(match["whole"] or UNSHOWN.match(f"<{name}"))
        return match[0] if is_real else "&lt;" + match[0][1:]

    lowered = markup.lower()
    return TAG.sub(kept, markup)


def cleaned(markup: str, pictures: Pictures = no_pictures) -> str:
    drawings: dict[str, str] = {}

    def drawing(match: re.Match[str]) -> str:
        """As a picture, an SVG can run nothing."""
        svg = match[0]
        if "xmlns=" not in svg:
            svg = svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
        drawings[name := f"drawing-{len(drawings)}"] = data_uri("image/svg+xml", svg.encode())
        return f'<img src="{name}">'

    def picture(match: re.Match[str]) -> str:
        if not (source := re.search(r' src="([^"]*)"', match[0])):
            return note("A picture with no usable address")
        try:
            uri = drawings.get(source[1]) or pictures(html.unescape(source[1]))
        except LookupError as error:
            return note(error.args[0])
        return match[0].replace(source[0], f' src="{uri}"')

    markup = re.sub(
        r"(?s)<svg\b(?:(?!<svg\b).)*?</svg>", drawing, markup.encode(errors="replace").decode()
    )
    markup = UNSHOWN.sub(lambda m: note(f"A {m[1].lower()} element is not shown") + m[0], markup)
    safe = nh3.clean(
        markup,
        tags=TAGS,
        attributes=ATTRIBUTES,
        attribute_filter=_attribute,
        url_schemes={"http", "https", "attachment", "data", "file"},
        filter_style_properties=STYLES,
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )
    return re.sub(r'<img(?: [\w-]+="[^"]*")*>', picture, safe)


def _attribute(tag: str, name: str, value: str) -> str | None:
    if name == "href" and not re.match(r"https?://", value):
        return None
    if name in ("alt", "title"):  # the cleaned text is searched once more, for pictures
        return re.sub(r"[<>]", " ", value)
    return None if name != "src" and re.search(r"url\(|[<\\]", value, re.IGNORECASE) else value
