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
# Code, in which nothing is a formula; an escaped dollar; or a formula, in any of its forms.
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
SVG = re.compile(r"(?s)<svg\b(?:(?!<svg\b).)*?</svg>")
CLEAN_IMG = re.compile(r'<img(?: [\w-]+="[^"]*")*>')  # as nh3 writes it
STYLES = {"background-color", "color", "font-style", "font-weight", "text-align", "width"}


def note(text: str) -> str:
    """Return the HTML that stands in the place of what cannot be shown."""
    return f"<mark>[{html.escape(text)}]</mark>"


def data_uri(kind: str, data: bytes) -> str:
    """Return an address that holds the data itself. `kind` is its media type."""
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def _formula(match: re.Match[str]) -> str:
    """Return the formula with the delimiters that MathJax looks for, or nothing if it is none."""
    inside = match["inline"] or match["display"]
    # One backslash may only be escaping a bracket, as in \[1\].
    if inside and (match[0].startswith("\\\\") or re.search(r"[\\^_=]", inside)):
        return rf"\({inside}\)" if match["inline"] else rf"\[{inside}\]"
    return match["formula"] or ""


def formulas(text: str) -> Iterator[str]:
    """Return the formulas in some Markdown, one by one."""
    return filter(None, map(_formula, SPECIAL.finditer(text)))


@functools.cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def no_pictures(name: str) -> str:
    """Raise LookupError for any picture. This serves for text that comes without files."""
    raise LookupError(f"The picture {name} is not here")


def rendered(text: str, pictures: Pictures = no_pictures) -> str:
    """Return Markdown as safe HTML."""
    held: list[str] = []  # the HTML for each hole that is left in the Markdown

    def hold(match: re.Match[str]) -> str:
        formula = _formula(match)
        if match["dollar"]:
            held.append("<span>$</span>")  # so that MathJax does not pair it with another
        elif formula:
            # In a quotation, each line of the formula begins with the quotation's sign.
            start = text.rfind("\n", 0, match.start()) + 1
            if text[start : match.start()].lstrip().startswith(">"):
                formula = re.sub(r"\n[ \t]*>", "\n", formula)
            held.append(html.escape(formula))
        else:
            return match[0]
        return HOLE.format(len(held) - 1)

    def put_back(hole: re.Match[str]) -> str:
        number = int(hole[1])
        # A character reference in the text can spell a hole that was never made.
        return held[number] if number < len(held) else ""

    text = text.replace(HOLE[0], "").replace("\r\n", "\n")
    with_holes = SPECIAL.sub(hold, text)
    markup = _with_false_tags_as_text(_parser().render(with_holes))
    markup = re.sub(HOLE.format(r"(\d+)"), put_back, markup)
    return cleaned(markup, pictures)


def _with_false_tags_as_text(markup: str) -> str:
    """Return the HTML with each `<` escaped that begins no real tag.

    In "if Q<max and Q>0", Markdown finds a tag `max`, and a browser would drop its words.
    """
    lowered = markup.lower()

    def kept(match: re.Match[str]) -> str:
        name = (match["name"] or "").lower()
        if name in HIDES_ITS_TEXT:
            is_real = f"</{name}" in lowered
        else:
            is_real = name in TAGS or bool(match["whole"] or UNSHOWN.match(f"<{name}"))
        return match[0] if is_real else "&lt;" + match[0][1:]

    return TAG.sub(kept, markup)


def cleaned(markup: str, pictures: Pictures = no_pictures) -> str:
    """Return HTML without anything that runs or fetches, and with its pictures inside it."""
    drawings: dict[str, str] = {}

    def drawing(match: re.Match[str]) -> str:
        """Return an SVG as a picture, in which form it can run nothing."""
        svg = match[0]
        if "xmlns=" not in svg:
            svg = svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
        name = f"drawing-{len(drawings)}"
        drawings[name] = data_uri("image/svg+xml", svg.encode())
        return f'<img src="{name}">'

    def picture(match: re.Match[str]) -> str:
        source = re.search(r' src="([^"]*)"', match[0])
        if not source:
            return note("A picture with no usable address")
        try:
            uri = drawings.get(source[1]) or pictures(html.unescape(source[1]))
        except LookupError as error:
            return note(error.args[0])
        return match[0].replace(source[0], f' src="{uri}"')

    markup = markup.encode(errors="replace").decode()  # without lone surrogates
    markup = SVG.sub(drawing, markup)
    markup = UNSHOWN.sub(_with_a_note, markup)
    safe = nh3.clean(
        markup,
        tags=TAGS,
        attributes=ATTRIBUTES,
        attribute_filter=_attribute,
        url_schemes={"http", "https", "attachment", "data", "file"},
        filter_style_properties=STYLES,
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )
    return CLEAN_IMG.sub(picture, safe)


def _with_a_note(tag: re.Match[str]) -> str:
    return note(f"A {tag[1].lower()} element is not shown") + tag[0]


def _attribute(tag: str, name: str, value: str) -> str | None:
    """Return the value that an attribute may keep, or None to drop it."""
    if name == "href" and not re.match(r"https?://", value):
        return None
    if name in ("alt", "title"):  # the cleaned text is searched once more, for pictures
        return re.sub(r"[<>]", " ", value)
    if name != "src" and re.search(r"url\(|[<\\]", value, re.IGNORECASE):
        return None
    return value
