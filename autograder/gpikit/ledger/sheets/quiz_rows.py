"""Reading a quiz's marks: a sheet that was typed, or Moodle's export of grades or responses."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...common.errors import KitError
from ...common.tables import Row, Table, cell, key, number_in, read_table
from ...lms.people import Id, IdKind, Person
from ...lms.roster import EMAIL

TITLES = ["student", "name", "mark", "out of", "assignment"]
Word = Literal["", "absent", "excused", "erase"]
WORDS: dict[str, Word] = {"absent": "absent", "excused": "excused", "erase": "erase"}
# In any language, Moodle titles the total like Grade/10.00. Its questions' columns come later.
MOODLES_TOTAL = re.compile(r"[^/\d]+/\s*(\d+(?:[.,]\d+)?)")
WANTED = "the columns student, mark and out of, or those of Moodle's export of a quiz"


@dataclass(frozen=True)
class QuizRow:
    """A row that says something of one student's quiz."""

    number: int
    student: str  # as it was typed. Moodle gives a `person` instead.
    name: str
    word: Word = ""
    mark: float = 0
    out_of: float = 0
    person: Person | None = None
    is_pending: bool = False  # an attempt in Moodle that is unfinished, or still to be graded


def is_quiz_sheet(path: Path) -> bool:
    """Return whether this file holds a quiz's marks, and not marks on answers."""
    try:
        read_table(path, _is_header, WANTED)
    except KitError:
        return False
    return True


def read_quiz_rows(path: Path, assignment: str) -> list[QuizRow]:
    """Return the rows that give a mark or a word. Raises KitError for one that is malformed."""
    table = read_table(path, _is_header, WANTED)
    if _is_typed(table.header):
        rows = [_typed_row(table, number, row, assignment) for number, row in table.body()]
    else:
        rows = [_moodles_row(table, number, row) for number, row in table.body()]
    return [row for row in rows if row]


def _is_header(row: Row, _: list[Row]) -> bool:
    return _is_typed(row) or (len(row) > 3 and _moodles_total(row) is not None)


def _is_typed(header: Row) -> bool:
    titles = set(map(key, header))
    return {"student", "mark", "outof"} <= titles and "question" not in titles


def _moodles_total(header: Row) -> int | None:
    for column, title in enumerate(header):
        if MOODLES_TOTAL.fullmatch(title.strip()):
            return column
    return None


def _typed_row(table: Table, number: int, row: Row, assignment: str) -> QuizRow | None:
    student, name, text, out_of_text, stated = (cell(row, table.column(t)) for t in TITLES)
    if not text:
        return None
    if any(extra.strip() for extra in row[len(table.header) :]):
        raise table.complaint(number, "it has too many cells. Did a decimal comma split the mark?")
    if stated and stated.casefold() != assignment.casefold():
        raise table.complaint(number, f"it is for {stated}, and this is the quiz of {assignment}.")
    if not student:
        raise table.complaint(number, "it has a mark, but no student.")
    if text.casefold() in WORDS:
        return QuizRow(number, student, name, WORDS[text.casefold()])
    mark, out_of = number_in(text), number_in(out_of_text)
    if not out_of or out_of < 0:
        raise table.complaint(
            number, f"`out of` must be a number above 0, not {out_of_text!r:.40}."
        )
    if mark is None or not 0 <= mark <= out_of:
        wanted = f"a number from 0 to {out_of:g}, absent, excused or erase"
        raise table.complaint(number, f"the mark must be {wanted}, not {text!r:.40}.")
    return QuizRow(number, student, name, mark=mark + 0.0, out_of=out_of)


def _moodles_row(table: Table, number: int, row: Row) -> QuizRow | None:
    column = _moodles_total(table.header)
    assert column is not None
    person = _moodles_person(table, row, row[:column])
    is_an_average = not person.ids and not cell(row, _first_names(table))
    if is_an_average:
        return None
    mark = number_in(cell(row, column))
    out_of = number_in(table.header[column].rpartition("/")[2])
    if mark is None:
        return QuizRow(number, "", person.name, is_pending=True)
    if not out_of or not 0 <= mark <= out_of:
        raise table.complaint(number, f"{mark:g} is no mark out of {out_of or 0:g}.")
    return QuizRow(number, "", person.name, mark=mark + 0.0, out_of=out_of, person=person)


def _moodles_person(table: Table, row: Row, before_the_total: Row) -> Person:
    """Return whose row it is. The cells after the total may hold anything that they typed."""
    emails = [cell(row, table.column("email address")), *before_the_total]
    ids = [Id(IdKind.EMAIL, text.strip()) for text in emails if EMAIL.fullmatch(text.strip())][:1]
    for title, kind in (("id number", IdKind.NUMBER), ("username", IdKind.LOGIN)):
        value = cell(row, table.column(title))
        if value:
            ids.append(Id(kind, value))
    last_name = cell(row, table.column("last name", "surname") or 0)
    return Person(tuple(ids), f"{cell(row, _first_names(table))} {last_name}".strip())


def _first_names(table: Table) -> int:
    """Return the column of first names. In any language, Moodle puts it second."""
    column = table.column("first name")
    return 1 if column is None else column
