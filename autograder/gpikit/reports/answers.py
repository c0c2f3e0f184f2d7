"""One notebook as people will read it. It is made at grading, and kept in the ledger."""

import base64
import functools
import html
import io
import mimetypes
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from pydantic import TypeAdapter

from ..common.files import MB
from ..common.markup import cleaned, data_uri, formulas, note, rendered
from ..course.homework import Homework
from ..course.problem import Problem
from ..submissions.candidates import Fetch
from ..submissions.notebook import Work, is_script
from ..submissions.written import written_answers
from .similarity import telling_phrases

MAX_TEXT = 40_000  # characters of one answer, less its pictures
MAX_NOTEBOOK = 300_000
MAX_PICTURES = 8 * MB  # of one answer
LARGE_PICTURE, WIDEST, MAX_PIXELS = MB // 2, 1800, 60_000_000
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
INLINE = re.compile(r"data:(image/[\w+]+);base64,([A-Za-z0-9+/=\n]*[A-Za-z0-9+/=])")
MACRO = re.compile(r"\\((re)?new(command|environment)|def|let|DeclareMathOperator)\b")
Cell = dict[str, Any]


@dataclass
class Answer:
    html: str
    source: str = ""
    model: str = ""  # what the model answer comes to on this student's problem


@dataclass
class Listing:
    cell: int  # 0 for a script, or for a helper file
    source: str
    file: str = ""
    marked: tuple[int, ...] = ()  # lines


@dataclass
class Reading:
    answers: dict[str, Answer] = field(default_factory=dict)
    notebook: list[str] = field(default_factory=list)  # each cell's HTML, without pictures
    code: list[Listing] = field(default_factory=list)  # what the student wrote or changed
    phrases: list[tuple[str, str]] = field(default_factory=list)  # see `similarity`


_adapter = TypeAdapter(Reading)


def stored_reading(fetch: Fetch, digest: str) -> Reading:
    return _adapter.validate_json(fetch(digest)) if digest else Reading()


def reading_of(
    work: Work, homework: Homework, handout: str, problem: Problem | None = None
) -> bytes:
    """`handout` is the text of the notebook that the student was given."""
    given, answers = _lines(handout), written_answers(work, homework)
    prose = (
        cell["source"][:MAX_TEXT] for cell in work.cells if cell.get("cell_type") == "markdown"
    )
    macros = [f for text in prose if MACRO.search(text) for f in formulas(text) if MACRO.search(f)]
    hidden = f"<div hidden>{html.escape(' '.join(macros)[:MAX_TEXT])}</div>" if macros else ""
    reading = Reading()
    for question, cells in answers.items():
        source = INLINE.sub("data:...", "\n\n".join(cell["source"] for cell in cells))[:MAX_TEXT]
        reading.answers[question] = Answer(
            hidden + "".join(_Showing(work, MAX_TEXT).all(cells)), source
        )
        if worked := problem and homework.worked(question, problem):
            reading.answers[question].model = rendered(worked)
    reading.notebook = list(_Showing(work, MAX_NOTEBOOK, pictures=0).all(work.cells))
    for number, source in work.code_cells:
        if not _lines(source) <= given and not re.search(
            r"(?m)^(VARIANT|STUDENT) = ", "" if work.is_script else source
        ):
            reading.code.append(Listing(0 if work.is_script else number, source[:MAX_NOTEBOOK]))
    for name, data in work.files.items():
        if is_script(name) and name not in homework.assignment.given.paths:
            reading.code.append(Listing(0, data[:MAX_NOTEBOOK].decode(errors="replace"), name))
    texts = {question: answer.source for question, answer in reading.answers.items()}
    reading.phrases = telling_phrases([listing.source for listing in reading.code], texts, handout)
    for listing in reading.code:
        listing.source = _encodable(listing.source)
    for answer in reading.answers.values():
        answer.html, answer.source = _encodable(answer.html), _encodable(answer.source)
    return _adapter.dump_json(reading)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


@functools.lru_cache(maxsize=256)
def _lines(text: str) -> frozenset[str]:
    return frozenset(line.strip() for line in text.splitlines())


@functools.lru_cache(maxsize=256)
def _plain_markdown(text: str) -> str:
    """Most cells are the handout's own."""
    return rendered(text)


def _text(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str))


def _pre(text: str) -> str:
    uncoloured = re.sub(r"\x1b\[[0-9;]*m", "", text)
    return f"<pre>{html.escape(_encodable(uncoloured))}</pre>"


class _Showing:
    """Cells as HTML, within a room for text and one for pictures."""

    def __init__(self, work: Work, text: int, pictures: int = MAX_PICTURES) -> None:
        self.files, self.text_room, self.picture_room = work.files, text, pictures
        self.attached: dict[str, Any] = {}

    def all(self, cells: list[Cell]) -> Iterator[str]:
        for cell in cells:
            yield "".join(self._cell(cell))
            if self.text_room < 0:
                yield f"<p>{note('Cut short here. The rest is in the file that was handed in')}</p>"
                return

    def _fitted(self, text: str) -> str:
        def attach(match: re.Match[str]) -> str:
            self.attached[name := f"inline-{len(self.attached)}"] = {match[1]: match[2]}
            return f"attachment:{name}"

        text = INLINE.sub(attach, text)
        kept, self.text_room = text[: max(0, self.text_room)], self.text_room - len(text)
        return kept

    def _cell(self, cell: Cell) -> Iterator[str]:
        attachments, outputs = cell.get("attachments"), cell.get("outputs")
        self.attached = dict(attachments) if isinstance(attachments, dict) else {}
        source = self._fitted(cell["source"])
        if cell.get("cell_type") != "markdown":
            yield _pre(source) if source else ""
        elif "![" in source or "<img" in source.lower():
            yield rendered(source, self._picture)
        else:
            yield _plain_markdown(source)
        for output in outputs[:100] if isinstance(outputs, list) else ():
            if isinstance(output, dict):
                yield self._output(output)

    def _output(self, output: dict[str, Any]) -> str:
        bundle = output.get("data") if isinstance(output.get("data"), dict) else output
        assert isinstance(bundle, dict)
        if any(kind in bundle for kind in PICTURES):
            self.attached["output"] = bundle
            return cleaned('<p><img src="attachment:output" alt="A plot"></p>', self._picture)
        if "text/html" in bundle:
            return cleaned(self._fitted(_text(bundle["text/html"])), self._picture)
        for kind in ("text/markdown", "text/latex"):
            if kind in bundle:
                return rendered(self._fitted(_text(bundle[kind])), self._picture)
        if any(kind.startswith("application/") for kind in bundle):
            return f"<p>{note('An interactive output is not shown')}</p>"
        error = f"{bundle['ename']}: {bundle.get('evalue')}" if "ename" in bundle else ""
        text = _text(bundle.get("text/plain") or bundle.get("text") or error)
        return (
            _pre(self._fitted(text[:5000]) + ("\n[and more]" if text[5000:] else ""))
            if text
            else ""
        )

    def _picture(self, source: str) -> str:
        if self.picture_room <= 0:
            raise LookupError("A picture is left out here. It is in the file that was handed in")
        kind, data = self._found(unquote(source))
        if len(data) > LARGE_PICTURE and kind in PICTURES[:2]:
            kind, data = _smaller(kind, data)
        self.picture_room -= len(data)
        if self.picture_room < 0:
            raise LookupError(
                "A picture is too large to show. It is in the file that was handed in"
            )
        return data_uri(kind, data)

    def _found(self, source: str) -> tuple[str, bytes]:
        if re.match(r"https?:|//", source):
            raise LookupError(f"A picture on the web is not loaded: {source[:300]}")
        if svg := re.match(r"data:image/svg\+xml[^,]*,(.*)", source, re.DOTALL):
            return "image/svg+xml", svg[1].encode()
        bundle = self.attached.get(source.removeprefix("attachment:"))
        for kind in (kind for kind in PICTURES if isinstance(bundle, dict) and kind in bundle):
            assert bundle
            text = _text(bundle[kind])
            try:
                return kind, text.encode() if "<svg" in text else base64.b64decode(text)
            except ValueError:
                raise LookupError("A picture is damaged") from None
        # Some systems drop the folders of what is uploaded.
        path = posixpath.normpath(source.replace("\\", "/"))
        data = self.files.get(path) or self.files.get(posixpath.basename(path))
        if data and (guessed := mimetypes.guess_type(path)[0]) in PICTURES:
            return str(guessed), data
        raise LookupError(f"The picture {source[:100]} was not handed in, or is of another format")


def _smaller(kind: str, data: bytes) -> tuple[str, bytes]:
    """A class's photographs of proofs would otherwise make a page too large to open."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as image:
            if image.width * image.height > MAX_PIXELS:
                return kind, data
            image.thumbnail((WIDEST, WIDEST))
            upright = ImageOps.exif_transpose(image).convert("RGBA")
        paper = Image.new("RGB", upright.size, "white")
        paper.paste(upright, mask=upright)
        paper.save(buffer := io.BytesIO(), "JPEG", quality=80)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return kind, data
    return "image/jpeg", buffer.getvalue()
