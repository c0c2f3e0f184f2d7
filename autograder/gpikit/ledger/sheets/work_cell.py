"""The cell `work`, which the kit writes into each row of a sheet. This is a stored format.

It says which answer the row is for and what the row showed, so that an edit is known to be one. It
also carries the marks that stand behind the row, as facts. So a sheet from another copy of the
ledger brings that copy's marks with it, each under its own id.
"""

import base64
import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from ...common.pages import shown
from ..facts import Mark
from ..grades import plain
from ..marks import Marking
from ..standing import Standing

PATTERN = re.compile(r"w3:(\w*):(\w+):(\w{4})(\w{4})(\w{4})(\w{6})(?::([\w-]+))?", re.ASCII)
MOST_BYTES = 1_000_000  # of the marks that one cell carries, unpacked
_MARKS = TypeAdapter(tuple[Mark, ...])


def checksum(text: str, digits: int = 4) -> str:
    """Return a few digits by which this text can be recognised."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"[:digits]


def looks_of(mark: float | None, comment: str) -> str:
    """Return the checksum of a row's mark and comment, whatever a spreadsheet does to spaces."""
    words = " ".join(comment.split())
    return checksum(f"{shown(mark)} {words}", digits=6)


@dataclass(frozen=True)
class WorkCell:
    """A work cell says what its row is on and what it showed. `str` gives its stored form."""

    attempt: str
    on: str
    # These four are checksums.
    course_id: str
    student: str
    question: str
    looks: str
    seen: tuple[str, ...] = ()  # every mark that the ledger had for this student and question
    carried: tuple[Mark, ...] = ()  # those of them that the row stands for

    def __str__(self) -> str:
        sums = f"{self.course_id}{self.student}{self.question}{self.looks}"
        text = f"w3:{self.attempt}:{self.on}:{sums}"
        if self.seen:
            text += ":" + _packed(self.seen, self.carried)
        return text


def work_cell(
    course_id: str, standing: Standing, question: str, marking: Marking, on: str
) -> WorkCell:
    """Return the cell for a row that shows this marking."""
    # With those that were undone, so that giving the same mark again makes a new fact.
    known = [*standing.given[question], *standing.undone[question]]
    return WorkCell(
        attempt=standing.attempt.id if standing.attempt else "",
        on=on,
        course_id=checksum(course_id),
        student=checksum(plain(standing.id)),
        question=checksum(question.lower()),
        looks=looks_of(marking.offered, marking.comment),
        seen=tuple(sorted(mark.id for mark in known)),
        carried=tuple(marking.heads),
    )


def read_work_cell(text: str) -> WorkCell | None:
    """Return what a cell says, or None if it is not of this format or is damaged."""
    match = PATTERN.fullmatch(text)
    if not match:
        return None
    attempt, on, course_id, student, question, looks, packed = match.groups()
    try:
        seen, carried = _unpacked(packed)
    except (ValueError, TypeError, RecursionError, zlib.error):
        return None
    return WorkCell(
        attempt=attempt,
        on=on,
        course_id=course_id,
        student=student,
        question=question,
        looks=looks,
        seen=seen,
        carried=carried,
    )


def _packed(seen: Sequence[str], carried: tuple[Mark, ...]) -> str:
    marks = _MARKS.dump_python(carried, mode="json", exclude_defaults=True)
    text = json.dumps([seen, marks], separators=(",", ":"))
    compressed = zlib.compress(text.encode())
    return base64.urlsafe_b64encode(compressed).decode().rstrip("=")


def _unpacked(packed: str | None) -> tuple[tuple[str, ...], tuple[Mark, ...]]:
    """Return the ids that a cell has seen, and the marks that it carries."""
    if not packed:
        return (), ()
    unpacker = zlib.decompressobj()
    data = unpacker.decompress(base64.urlsafe_b64decode(packed + "=="), MOST_BYTES)
    if not unpacker.eof:
        raise ValueError("the cell is cut short, or holds too much")
    seen, marks = json.loads(data)
    return tuple(map(str, seen)), _MARKS.validate_python(marks)
