"""A notebook's cells as HTML, with bounds on their text, their pictures and the time they take."""

import base64
import functools
import html
import mimetypes
import posixpath
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from ...common.files import MB
from ...common.markup import cleaned, data_uri, note, rendered
from ...common.names import digest_of_bytes
from ...course.files.running import time_limit
from ...submissions.notebook import Work
from .pictures import ENDINGS, name_for, smaller

SECONDS = 1  # to render one answer's text, or a whole notebook's. Real ones take a hundredth.
MOST_OUTPUTS = 100  # of one cell
MOST_PRINTED = 5000  # characters of one output
SVG = "image/svg+xml"
PICTURES = (*ENDINGS, SVG)
MOST_PICTURES = 50  # of one answer
MOST_OF_A_DRAWING = 2 * MB  # for all the SVG of one answer
INLINE = re.compile(r"data:(image/[\w+]+);base64,([A-Za-z0-9+/=\n]*[A-Za-z0-9+/=])")
WAITING = re.compile(r'(<img [^<>]*?src=")waiting:(\d+)"')
ELSEWHERE = "It is in the file that was handed in"
Cell = dict[str, Any]


def encodable(text: str) -> str:
    """Return text that can be stored. JSON can hold halves of characters."""
    return text.encode(errors="replace").decode()


@functools.lru_cache(maxsize=256)
def _plain_markdown(text: str) -> str:
    """Return a cell's HTML. Most cells are the handout's, and are rendered once for a class."""
    return rendered(text)


def _text(value: Any) -> str:
    """Return a notebook's text, which may be stored as one string or as a list of lines."""
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str))


def _pre(text: str) -> str:
    uncoloured = re.sub(r"\x1b\[[0-9;]*m", "", text)
    return f"<pre>{html.escape(encodable(uncoloured))}</pre>"


def _notice(text: str) -> str:
    return f"<p>{note(text)}</p>"


def _printed_text(bundle: dict[str, Any]) -> str:
    """Return the plain text of an output: a value, what was printed, or an error."""
    for kind in ("text/plain", "text"):
        if bundle.get(kind):
            return _text(bundle[kind])
    if "ename" in bundle:
        return f"{bundle['ename']}: {bundle.get('evalue')}"
    return ""


class Showing:
    """Turns the cells of one answer, or of one notebook, into HTML."""

    def __init__(self, work: Work, text_room: int, with_pictures: bool = True) -> None:
        self.files = work.files
        self.text_room = text_room  # in characters. It is negative once something has been cut.
        self.most_pictures = MOST_PICTURES if with_pictures else 0
        self.drawing_room = MOST_OF_A_DRAWING
        self.pictures: dict[str, bytes] = {}  # that the HTML names, by their digests
        self._attached: dict[str, Any] = {}  # the pictures of the cell at hand, by name
        self._waiting: list[tuple[str, bytes]] = []  # to be scaled down, which takes its own time

    def html_of(self, cells: list[Cell]) -> list[str]:
        """Return each cell's HTML. Whatever cannot be rendered is shown as it was typed."""
        shown: list[str] = []
        room_before_cell = self.text_room
        try:
            with time_limit(SECONDS):
                for cell in cells:
                    room_before_cell = self.text_room
                    if self.text_room >= 0:
                        shown.append("".join(self._cell(cell)))
        except Exception:
            self.text_room = room_before_cell
            rest = cells[len(shown) :]
            shown.append(_notice("This could not be rendered, and stands as it was typed"))
            shown += [_pre(self._fitted(cell["source"])) for cell in rest]
        if self.text_room < 0:
            shown.append(_notice("Cut short here. The rest is in the file that was handed in"))
        return [WAITING.sub(self._stored, markup) for markup in shown]

    def _stored(self, match: re.Match[str]) -> str:
        """Scale down and keep a picture that waits, and return its <img> with its lasting name."""
        kind, data = smaller(*self._waiting[int(match[2])])
        self.pictures[digest_of_bytes(data)] = data
        return f'{match[1]}{name_for(kind, data)}"'

    def _fitted(self, text: str) -> str:
        """Return as much of the text as there is room for. Inline pictures take none of it."""

        def attach(match: re.Match[str]) -> str:
            name = f"inline-{len(self._attached)}"
            self._attached[name] = {match[1]: match[2]}
            return f"attachment:{name}"

        text = INLINE.sub(attach, text)
        kept = text[: max(0, self.text_room)]
        self.text_room -= len(text)
        return kept

    def _cell(self, cell: Cell) -> Iterator[str]:
        """Yield the HTML of a cell's source, and then of each of its outputs."""
        attachments = cell.get("attachments")
        self._attached = dict(attachments) if isinstance(attachments, dict) else {}
        source = self._fitted(cell["source"])
        if cell.get("cell_type") != "markdown":
            if source:
                yield _pre(source)
        elif "![" in source or "<img" in source.lower():
            yield rendered(source, self._picture)
        else:
            yield _plain_markdown(source)
        outputs = cell.get("outputs")
        if not isinstance(outputs, list):
            return
        for output in outputs[:MOST_OUTPUTS]:
            if isinstance(output, dict):
                yield self._output(output)

    def _output(self, output: dict[str, Any]) -> str:
        """Return the HTML of the richest form of an output that can be shown."""
        data = output.get("data")
        bundle = data if isinstance(data, dict) else output
        if any(kind in bundle for kind in PICTURES):
            self._attached["output"] = bundle
            return cleaned('<p><img src="attachment:output" alt="A plot"></p>', self._picture)
        if "text/html" in bundle:
            return cleaned(self._fitted(_text(bundle["text/html"])), self._picture)
        for kind in ("text/markdown", "text/latex"):
            if kind in bundle:
                return rendered(self._fitted(_text(bundle[kind])), self._picture)
        if any(kind.startswith("application/") for kind in bundle):
            return _notice("An interactive output is not shown")
        text = _printed_text(bundle)
        if not text:
            return ""
        kept = self._fitted(text[:MOST_PRINTED])
        if len(text) > MOST_PRINTED:
            kept += "\n[and more]"
        return _pre(kept)

    def _picture(self, source: str) -> str:
        """Return what an <img> is to load, or raise LookupError with the words to show instead."""
        if len(self._waiting) >= self.most_pictures:
            raise LookupError(f"A picture is left out here. {ELSEWHERE}")
        kind, data = self._found(unquote(source))
        if kind != SVG:
            self._waiting.append((kind, data))
            return f"waiting:{len(self._waiting) - 1}"
        # Opened as a file of its own, a drawing could run a script. So it stays in the page.
        self.drawing_room -= len(data)
        if self.drawing_room < 0:
            raise LookupError(f"A drawing is too large to show. {ELSEWHERE}")
        return data_uri(kind, data)

    def _found(self, source: str) -> tuple[str, bytes]:
        """Return the type and the bytes of the picture that an <img> names."""
        if re.match(r"https?:|//", source):
            raise LookupError(f"A picture on the web is not loaded: {source[:300]}")
        svg = re.match(r"data:image/svg\+xml[^,]*,(.*)", source, re.DOTALL)
        if svg:
            return SVG, svg[1].encode(errors="replace")
        bundle = self._attached.get(source.removeprefix("attachment:"))
        for kind in PICTURES:
            if isinstance(bundle, dict) and kind in bundle:
                return kind, _decoded(_text(bundle[kind]))
        # Some systems drop the folders of what is uploaded.
        path = posixpath.normpath(source.replace("\\", "/"))
        data = self.files.get(path) or self.files.get(posixpath.basename(path))
        guessed = mimetypes.guess_type(path)[0]
        if data and guessed in PICTURES:
            return str(guessed), data
        raise LookupError(f"The picture {source[:100]} was not handed in, or is of another format")


def _decoded(text: str) -> bytes:
    try:
        return text.encode() if "<svg" in text else base64.b64decode(text)
    except ValueError:
        raise LookupError("A picture is damaged") from None
