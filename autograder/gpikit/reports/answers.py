"""One notebook as people will read it. It is made at grading, and kept in the ledger."""

import contextlib
import functools
import html
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import TypeAdapter

from ..common.markup import formulas, rendered
from ..course.files.running import time_limit
from ..course.homework import Homework
from ..course.problem import Problem
from ..submissions.candidates import Fetch
from ..submissions.notebook import Work, is_script
from ..submissions.written import written_answers
from .showing import INLINE, SECONDS, Showing, encodable
from .similarity import telling_phrases

MAX_TEXT = 40_000  # characters of one answer, less its pictures
MAX_NOTEBOOK = 300_000
MACRO = re.compile(r"\\((re)?new(command|environment)|def|let|DeclareMathOperator)\b")
SETS_THE_PROBLEM = re.compile(r"(?m)^(VARIANT|STUDENT) = ")


@dataclass
class ShownAnswer:
    html: str
    source: str = ""
    model: str = ""  # what the model answer comes to on this student's problem


@dataclass
class ShownCode:
    cell: int  # 0 for a script, or for a helper file
    source: str
    file: str = ""
    marked: tuple[int, ...] = ()  # lines


@dataclass
class Reading:
    answers: dict[str, ShownAnswer] = field(default_factory=dict)
    notebook: list[str] = field(default_factory=list)  # each cell's HTML, without pictures
    code: list[ShownCode] = field(default_factory=list)  # what the student wrote or changed
    phrases: list[tuple[str, str]] = field(default_factory=list)  # see `similarity`


class Stored(NamedTuple):
    """A reading as the ledger keeps it, and the pictures that it names."""

    reading: bytes = b""
    pictures: tuple[bytes, ...] = ()


_adapter = TypeAdapter(Reading)


def stored_reading(fetch: Fetch, digest: str) -> Reading:
    """Return the reading that the ledger keeps under this digest, or an empty one."""
    return _adapter.validate_json(fetch(digest)) if digest else Reading()


def reading_of(
    work: Work, homework: Homework, handout: str, problem: Problem | None = None
) -> Stored:
    """Return what there is to keep. `handout` is the text of the notebook that was given out."""
    reading, pictures, macros = Reading(), dict[str, bytes](), _macros(work)
    for question, cells in written_answers(work, homework).items():
        showing = Showing(work, MAX_TEXT)
        markup = macros + "".join(showing.html_of(cells))
        source = INLINE.sub("data:...", "\n\n".join(cell["source"] for cell in cells))[:MAX_TEXT]
        worked = homework.worked(question, problem) if problem else ""
        model = rendered(worked) if worked else ""
        reading.answers[question] = ShownAnswer(encodable(markup), encodable(source), model)
        pictures |= showing.pictures
    reading.notebook = Showing(work, MAX_NOTEBOOK, with_pictures=False).html_of(work.cells)
    reading.code = _own_code(work, homework, handout)
    texts = {question: answer.source for question, answer in reading.answers.items()}
    reading.phrases = telling_phrases([listing.source for listing in reading.code], texts, handout)
    return Stored(_adapter.dump_json(reading), tuple(pictures.values()))


def _macros(work: Work) -> str:
    """Return hidden HTML with the formulas that define macros, which any answer may use."""
    macros = []
    with contextlib.suppress(TimeoutError), time_limit(SECONDS):
        for cell in work.cells:
            text = cell["source"][:MAX_TEXT]
            if cell.get("cell_type") == "markdown" and MACRO.search(text):
                macros += [formula for formula in formulas(text) if MACRO.search(formula)]
    return f"<div hidden>{html.escape(' '.join(macros)[:MAX_TEXT])}</div>" if macros else ""


def _own_code(work: Work, homework: Homework, handout: str) -> list[ShownCode]:
    """Return the cells and the helper files that the student wrote or changed."""
    listings = []
    for number, source in work.code_cells:
        is_given = _lines(source) <= _lines(handout)
        if not is_given and (work.is_script or not SETS_THE_PROBLEM.search(source)):
            listings.append(
                ShownCode(0 if work.is_script else number, encodable(source[:MAX_NOTEBOOK]))
            )
    for name, data in work.files.items():
        if is_script(name) and name not in homework.assignment.given.paths:
            listings.append(ShownCode(0, data[:MAX_NOTEBOOK].decode(errors="replace"), name))
    return listings


@functools.lru_cache(maxsize=256)
def _lines(text: str) -> frozenset[str]:
    return frozenset(line.strip() for line in text.splitlines())
