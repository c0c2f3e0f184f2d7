"""The cell `work`, which the kit writes into each row of a sheet. This is a stored format.

It says which answer the row is for and what the row showed, so that an edit is known to be one. It
also carries the marks that stand behind the row, as facts. So a sheet from another copy of the
ledger brings that copy's marks with it, each under its own id.
"""

import base64
import json
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from ...common.pages import shown
from ..marks.marking import Marking
from ..standing import Standing
from ..storage.facts import QUIZ, Mark
from ..students.directory import plain

PATTERN = re.compile(r"w(\d):(\w*):(\w+):(\w{4})(\w{4})(\w{4})(\w{6})(?::([\w-]+))?", re.ASCII)
FORMAT = 4
MOST_BYTES = 1_000_000  # of the marks that one cell carries, unpacked
_MARKS = TypeAdapter(tuple[Mark, ...])


def checksum(text: str, digits: int = 4) -> str:
    """Return a few digits by which this text can be recognised."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"[:digits]


def checksum_of_row(mark: str, out_of: str, comment: str) -> str:
    """Return the checksum of a row's cells, whatever a spreadsheet does to spaces.

    `out_of` is given for a quiz alone. Elsewhere it is the question's, and not the marker's.
    """
    words = " ".join(comment.split())
    return checksum(f"{mark}{'/' if out_of else ''}{out_of} {words}", digits=6)


def cells_of(marking: Marking) -> tuple[str, str]:
    """Return what the kit writes under `mark`, and what a quiz's mark is out of."""
    if marking.waits:
        return "", ""
    if marking.word in ("absent", "excused"):
        return marking.word, ""
    is_a_quiz_mark = marking.mark is not None and marking.heads[0].question == QUIZ
    return shown(marking.mark), shown(marking.heads[0].out_of) if is_a_quiz_mark else ""


@dataclass(frozen=True)
class WorkCell:
    """A work cell says what its row is on and what it showed. `str` gives its stored form."""

    attempt: str
    on: str
    # These four are checksums.
    course_id: str
    student: str
    question: str
    shown: str
    seen: tuple[str, ...] = ()  # every mark that the ledger had for this student and question
    carried: tuple[Mark, ...] = ()  # those of them that the row stands for

    def __str__(self) -> str:
        sums = f"{self.course_id}{self.student}{self.question}{self.shown}"
        text = f"w{FORMAT}:{self.attempt}:{self.on}:{sums}"
        if self.seen:
            text += ":" + _packed(self.seen, self.carried)
        return text


def work_cell(
    course_id: str, standing: Standing, question: str, marking: Marking, on: str
) -> WorkCell:
    """Return the cell for a row that shows this marking."""
    # With those that were undone, so that giving the same mark again makes a new fact.
    known = standing.marked.ever(question)
    seen = sorted(mark.id for mark in known)
    carried = [replace(mark, source="") for mark in marking.heads]
    return WorkCell(
        attempt=standing.attempt.id if standing.attempt else "",
        on=on,
        course_id=checksum(course_id),
        student=checksum(plain(standing.id)),
        question=checksum(question.lower()),
        shown=checksum_of_row(*cells_of(marking), marking.comment),
        seen=tuple(seen),
        carried=tuple(carried),
    )


def read_work_cell(
    text: str, format: int = FORMAT, upgraded: Callable[[Any], Any] = lambda mark: mark
) -> WorkCell | None:
    """Return what a cell says, or None if it is not of this format or is damaged.

    `upgraded` turns the JSON of a mark of that format into today's.
    """
    match = PATTERN.fullmatch(text)
    if not match or int(match[1]) != format:
        return None
    _, attempt, on, course_id, student, question, shown, packed = match.groups()
    try:
        seen, marks = _unpacked(packed)
        carried = _MARKS.validate_python([upgraded(mark) for mark in marks])
    except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
        return None
    return WorkCell(
        attempt=attempt,
        on=on,
        course_id=course_id,
        student=student,
        question=question,
        shown=shown,
        seen=seen,
        carried=carried,
    )


def _packed(seen: Sequence[str], carried: tuple[Mark, ...]) -> str:
    marks = _MARKS.dump_python(carried, mode="json", exclude_defaults=True)
    text = json.dumps([seen, marks], separators=(",", ":"))
    compressed = zlib.compress(text.encode())
    return base64.urlsafe_b64encode(compressed).decode().rstrip("=")


def _unpacked(packed: str | None) -> tuple[tuple[str, ...], Any]:
    """Return the ids that a cell has seen, and the JSON of the marks that it carries."""
    if not packed:
        return (), ()
    unpacker = zlib.decompressobj()
    data = unpacker.decompress(base64.urlsafe_b64decode(packed + "=="), MOST_BYTES)
    if not unpacker.eof:
        raise ValueError("the cell is cut short, or holds too much")
    seen, marks = json.loads(data)
    return tuple(map(str, seen)), marks
