"""What a marker looks at for an answer, apart from its text. A mark rests on this too."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from gpikit_assignments.coursekit.written import Cell

from ..common.names import digest_of_bytes, name_of
from ..course.assignments.question import Question
from ..course.homework import Homework
from .notebook import Work
from .upload import File
from .written import lost_headings, written_answers

ON_PAPER = re.compile(r"\.(pdf|html|docx?|odt|tex|png|jpe?g|heic|gif|svg|webp)$", re.IGNORECASE)
ADDRESS = re.compile(r"0x[0-9a-fA-F]+")  # of an object in memory, which differs in each run
PIECE = re.compile(r"(?s).{1,1000000}[0-9a-fA-Fx]{0,100}")  # of a text, never ending in mid-address
POINTER = 200  # characters. A shorter answer may only say where the real one is.


def picture_digests(
    work: Work, homework: Homework, files: Sequence[File], problem: str
) -> dict[str, str]:
    """Return, by written question, a digest of its pictures and outputs, if it has any.

    `files` are all that were handed in, and `problem` is the code of the student's problem.
    """
    answers = written_answers(work, homework)
    headless = lost_headings(work, homework)
    shown_anywhere = _text_of(work.cells)
    digests = {}
    for question in homework.of_kind("written"):
        cells = answers.get(question.id, [])
        parts = list(_outputs(cells))
        parts += _files_for(_text_of(cells), shown_anywhere, work, files)
        if question.id in headless:
            parts.append(work.digest)  # the marker has to look through the whole notebook
        if _is_about_own_problem(question, homework):
            parts.append(problem)
        if parts:
            digests[question.id] = name_of(parts)
    return digests


def _text_of(cells: Sequence[Cell]) -> str:
    return unquote("\n".join(cell["source"] for cell in cells))


def _files_for(answer: str, notebook: str, work: Work, files: Sequence[File]) -> list[str]:
    """Return the digests of the files that an answer names, or that it may stand for."""
    digests = []
    for path, data in work.files.items():
        if ON_PAPER.search(path) and posixpath.basename(path) in answer:
            digests.append(digest_of_bytes(data))
    may_point_elsewhere = len(answer) < POINTER or "pdf" in answer.lower()
    if not digests and may_point_elsewhere:
        for file in files:
            if ON_PAPER.search(file.path) and not _is_shown(file, notebook):
                digests.append(file.digest)
    return sorted(digests)


def _is_shown(file: File, notebook: str) -> bool:
    """Return whether this is a picture that belongs to some other place in the notebook."""
    is_document = file.path.lower().endswith((".pdf", ".html", ".doc", ".docx", ".odt", ".tex"))
    return not is_document and posixpath.basename(file.path) in notebook


def _outputs(cells: Sequence[Cell]) -> Iterator[str]:
    """Yield what the cells' saved outputs show. Running a cell again alone changes none of it."""
    for cell in cells:
        outputs = cell.get("outputs")
        if not isinstance(outputs, list):
            continue
        for output in outputs:
            if isinstance(output, dict):
                yield from _shown_by(output)


def _shown_by(output: dict[str, Any]) -> Iterator[str]:
    by_kind = output.get("data")
    if not isinstance(by_kind, dict):
        by_kind = {"text": output.get("text", "")}
    for kind, value in sorted(by_kind.items()):
        if not kind.startswith("application/"):
            yield _squeezed(value)


def _squeezed(value: Any) -> str:
    """Return an output without its white space and its addresses.

    Editors save one output as a text or as a list of lines, and break base64 differently.
    """
    text = "".join(map(str, value)) if isinstance(value, list) else str(value)
    squeezed = []
    for piece in PIECE.finditer(text):  # all the words of a long print would not fit in memory
        words = ADDRESS.sub("", piece[0]).split()
        squeezed.append("".join(words))
    return "".join(squeezed)


def _is_about_own_problem(question: Question, homework: Homework) -> bool:
    if "my_" in question.prompt or question.id in homework.assignment.worked:
        return True
    return any(id in homework.experiments for id in question.needs)
