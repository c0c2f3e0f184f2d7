"""One notebook as people will read it. It is made at grading, and kept in the ledger."""

import contextlib
import functools
import html
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import TypeAdapter

from ...common.markup import formulas, rendered
from ...course.files.running import time_limit
from ...course.homework import Homework
from ...course.variants.problem import Problem
from ...submissions.candidates import Fetch
from ...submissions.notebook import Work, is_script
from ...submissions.written import written_answers
from .cells import INLINE, SECONDS, Showing, encodable
from .similarity import telling_phrases

MAX_TEXT = 40_000  # characters of one answer, less its pictures
MAX_NOTEBOOK = 300_000
MACRO = re.compile(r"\\((re)?new(command|environment)|def|let|DeclareMathOperator)\b")
SETS_THE_PROBLEM = re.compile(r"(?m)^(VARIANT|STUDENT) = ")


@dataclass
class ShownAnswer:
    """A written answer, as HTML and as it was typed."""

    html: str
    source: str = ""
    model: str = ""  # what the model answer comes to on this student's problem


@dataclass
class ShownCode:
    """A listing of one cell, script or helper file."""

    cell: int  # 0 for a script, or for a helper file
    source: str
    file: str = ""
    marked: tuple[int, ...] = ()  # lines


@dataclass
class Reading:
    """All that the pages show of one notebook."""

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
    if not digest:
        return Reading()
    return _adapter.validate_json(fetch(digest))


def reading_of(
    work: Work, homework: Homework, handout: str, problem: Problem | None = None
) -> Stored:
    """Return what there is to keep. `handout` is the text of the notebook that was given out."""
    reading = Reading()
    pictures: dict[str, bytes] = {}
    macros = _macros(work)
    for question, cells in written_answers(work, homework).items():
        showing = Showing(work, MAX_TEXT)
        markup = macros + "".join(showing.html_of(cells))
        typed = "\n\n".join(cell["source"] for cell in cells)
        source = INLINE.sub("data:...", typed)[:MAX_TEXT]
        model = _worked_answer(homework, question, problem)
        reading.answers[question] = ShownAnswer(encodable(markup), encodable(source), model)
        pictures |= showing.pictures
    reading.notebook = Showing(work, MAX_NOTEBOOK, with_pictures=False).html_of(work.cells)
    reading.code = _own_code(work, homework, handout)
    texts = {question: answer.source for question, answer in reading.answers.items()}
    code = [listing.source for listing in reading.code]
    reading.phrases = telling_phrases(code, texts, handout)
    return Stored(_adapter.dump_json(reading), tuple(pictures.values()))


def _worked_answer(homework: Homework, question: str, problem: Problem | None) -> str:
    """Return, as HTML, what the model answer comes to on this problem, if that is known."""
    if not problem:
        return ""
    worked = homework.worked(question, problem)
    return rendered(worked) if worked else ""


def _macros(work: Work) -> str:
    """Return hidden HTML with the formulas that define macros, which any answer may use."""
    macros = []
    with contextlib.suppress(TimeoutError), time_limit(SECONDS):
        for cell in work.cells:
            text = cell["source"][:MAX_TEXT]
            if cell.get("cell_type") == "markdown" and MACRO.search(text):
                macros += [formula for formula in formulas(text) if MACRO.search(formula)]
    if not macros:
        return ""
    definitions = " ".join(macros)[:MAX_TEXT]
    return f"<div hidden>{html.escape(definitions)}</div>"


def _own_code(work: Work, homework: Homework, handout: str) -> list[ShownCode]:
    """Return the cells and the helper files that the student wrote or changed."""
    listings = []
    for number, source in work.code_cells:
        is_given = _lines(source) <= _lines(handout)
        is_the_problems_cell = not work.is_script and SETS_THE_PROBLEM.search(source)
        if not is_given and not is_the_problems_cell:
            cell = 0 if work.is_script else number
            listings.append(ShownCode(cell, encodable(source[:MAX_NOTEBOOK])))
    for name, data in work.files.items():
        if is_script(name) and name not in homework.assignment.given.paths:
            source = data[:MAX_NOTEBOOK].decode(errors="replace")
            listings.append(ShownCode(cell=0, source=source, file=name))
    return listings


@functools.lru_cache(maxsize=256)
def _lines(text: str) -> frozenset[str]:
    return frozenset(line.strip() for line in text.splitlines())
