"""Reading a sheet of marks, as it was typed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...common.errors import KitError
from ...common.names import name_of
from ...common.pages import shown
from ...common.tables import Row, Table, cell, key, number_in, read_table
from ...course.assignments.rubric import Item
from ...grading.verdict import Place
from ...lms.people import Person
from ..storage.facts import ADJUSTMENT, OWN_SHEET, QUIZ, Word
from .rubric_cells import added_in, place_in
from .work_cell import WorkCell, checksum, checksum_of_row, read_work_cell

ERASE = "erase"
WORDS: dict[str, Word] = {"erase": "erase"}
QUIZ_WORDS: dict[str, Word] = WORDS | {"absent": "absent", "excused": "excused"}
MAX_COMMENT = 20_000
TITLES = ["student", "question", "mark", "comment", "out_of", "work", "assignment"]
TITLES += ["marker", "at", "replaces", "rubric", "added", "line"]  # which the marking page fills in
ANY_WORK_CELL = re.compile(r"w[\w.:-]+")


@dataclass(frozen=True, kw_only=True)
class SheetLine:
    """A line holds the cells of one row of a sheet."""

    number: int
    name: str  # of the student: any id
    question: str
    text: str  # of the mark
    comment: str = ""
    out_of: float | None = None
    by: str = ""
    assignment: str = ""
    work_text: str = ""
    work: WorkCell | None = None  # None in a row that a person has added
    rubric: str = ""  # see `rubric_cells` for these three
    added: tuple[Item, ...] = ()
    place: Place | None = None
    # Only the marking page fills these in. It names each version of a row by when it was made.
    at: str = ""
    replaces: tuple[str, ...] = ()  # the row's earlier versions, the oldest first
    # Only a quiz's own sheet or export has these.
    full_name: str = ""
    person: Person | None = None  # as an export describes them
    is_pending: bool = False  # an attempt that is unfinished, or still to be graded

    @property
    def mark(self) -> float | None:
        """Return the number in its cell `mark`, if that holds one."""
        number = number_in(self.text.replace("\N{MINUS SIGN}", "-"))
        if number is None:
            return None
        return round(number, 2) + 0.0  # never -0.0

    @property
    def word(self) -> Word:
        """Return what it says in place of a number, if anything."""
        if self.is_pending:
            return "pending"
        words = QUIZ_WORDS if self.question == QUIZ else WORDS
        return words.get(self.text.casefold(), "")

    @property
    def erases(self) -> bool:
        """Return whether it has the word erase in place of a mark."""
        return self.word == ERASE

    def is_as_written(self, comment: str) -> bool:
        """Return whether, with this comment, it would be as the kit wrote it."""
        if not self.work or (self.text and self.mark is None and not self.word):
            return False
        is_a_quiz_mark = self.question == QUIZ and self.mark is not None
        out_of = shown(self.out_of) if is_a_quiz_mark else ""
        return self.work.shown == checksum_of_row(self.word or shown(self.mark), out_of, comment)

    @property
    def is_edited(self) -> bool:
        """Return whether it says anything other than what the kit wrote into it."""
        if self.rubric or self.is_pending:
            return True
        says_anything = self.text or self.comment or self.added or self.place
        if not says_anything:
            return False
        return bool(self.at) or not self.is_as_written(self.comment)


@dataclass(frozen=True)
class Sheet:
    """A sheet holds the rows of one file of marks."""

    name: str  # for people to read
    table: Table
    lines: list[SheetLine]
    is_a_quizs: bool = False  # a quiz's own sheet or export, which may list strangers

    @property
    def assignments(self) -> set[str]:
        """Return the assignments that are named in the rows which the kit wrote."""
        written = [line for line in self.lines if line.work_text or self.is_a_quizs]
        return {line.assignment for line in written if line.assignment}

    @cached_property
    def adjustments(self) -> list[SheetLine]:
        """Return its rows of adjustments."""
        return [line for line in self.lines if line.question == ADJUSTMENT]

    @cached_property
    def source(self) -> str:
        """Return a name for what it says, wherever it lies."""
        return name_of([row for _, row in self.table.body()])

    def complaint(self, line: SheetLine, problem: str) -> KitError:
        """Return the error for a row that cannot be taken as it is."""
        return self.table.complaint(line.number, problem)


def read_sheet(path: Path, name: str = OWN_SHEET, questions: Iterable[str] = ()) -> Sheet:
    """Return a sheet's rows, with the ids of `questions` spelt as there.

    Raises KitError for a row that is malformed.
    """
    ids = {"quiz": QUIZ} | {id.lower(): id for id in questions}
    if path.is_symlink() and not path.exists():
        raise KitError(f"{path} is a link to {path.readlink()}, which is not there.")
    table = read_table(path, is_header, "the columns student, question and mark")
    columns = {title: table.column(title) for title in TITLES}
    lines = []
    for number, row in table.body():
        cells = {title: cell(row, column) for title, column in columns.items()}
        _require_sound(table, number, row, cells)
        line = _line(number, cells)
        question = ids.get(line.question, line.question)
        lines.append(replace(line, question=question))
    return Sheet(name=name, table=table, lines=lines)


def is_header(row: Row, _: list[Row]) -> bool:
    """Return whether this is the header of a sheet of marks on answers."""
    return {"student", "question", "mark"} <= set(map(key, row))


def _require_sound(table: Table, number: int, row: Row, cells: dict[str, str]) -> None:
    """Raise KitError if a row's cells have shifted, or are damaged or too long."""
    has_work_cell = bool(ANY_WORK_CELL.fullmatch(cells["work"]))
    if cells["mark"].isdigit() and cells["comment"].isdigit() and not has_work_cell:
        raise table.complaint(
            number, "the comment is a number. Did a decimal comma split the mark?"
        )
    spills_over = any(extra.strip() for extra in row[len(table.header) :])
    if spills_over or (cells["work"] and not has_work_cell):
        raise table.complaint(number, "it has more cells than it should. Is a comma unquoted?")
    if cells["at"] and added_in(cells["added"]) is None:
        raise table.complaint(number, "its cell `added` is damaged. Save the sheet again.")
    if len(cells["comment"]) > MAX_COMMENT:
        raise table.complaint(number, f"the comment is over {MAX_COMMENT:,} characters.")


def _line(number: int, cells: dict[str, str]) -> SheetLine:
    question = cells["question"].lower()
    work_text = cells["work"]
    work = read_work_cell(work_text)
    if work and work.question != checksum(question):
        # The row was copied from another question's.
        work_text = ""
        work = None
    return SheetLine(
        number=number,
        name=cells["student"],
        question=question,
        text=cells["mark"],
        comment=re.sub(r"^'(?=\s*[=+@-])", "", cells["comment"]),  # see `as_text`
        out_of=number_in(cells["out_of"]),
        by=cells["marker"],
        rubric=cells["rubric"],
        added=added_in(cells["added"]) or (),
        place=place_in(cells["line"]),
        assignment=cells["assignment"].lower(),
        at=cells["at"],
        replaces=tuple(cells["replaces"].split()),
        work_text=work_text,
        work=work,
    )
