"""Reading a sheet of marks, as it was typed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ...common.errors import KitError
from ...common.tables import Row, Table, cell, key, number_in, read_table
from ...course.rubric import Item
from ...grading.verdict import Place
from ..facts import OWN_SHEET
from .rubric_cells import added_in, place_in
from .work_cell import WorkCell, checksum, looks_of, read_work_cell

ERASE = "erase"
MAX_COMMENT = 20_000
TITLES = ["student", "question", "mark", "comment", "out_of", "work", "assignment"]
TITLES += ["marker", "at", "rubric", "added", "line"]  # which the marking page fills in
ANY_WORK_CELL = re.compile(r"w[\w.:-]+")


@dataclass(frozen=True)
class SheetLine:
    """A line holds the cells of one row of a sheet."""

    number: int
    name: str
    question: str
    text: str  # of the mark
    comment: str
    out_of: float | None
    by: str
    rubric: str  # see `rubric_cells` for these three
    added: tuple[Item, ...]
    place: Place | None
    at: str  # only the marking page fills this in
    assignment: str
    work_text: str
    work: WorkCell | None  # None in a row that a person has added

    @property
    def mark(self) -> float | None:
        """Return the number in its cell `mark`, if that holds one."""
        number = number_in(self.text.replace("\N{MINUS SIGN}", "-"))
        if number is None:
            return None
        return round(number, 2) + 0.0  # never -0.0

    @property
    def erases(self) -> bool:
        """Return whether it has the word erase in place of a mark."""
        return self.text.lower() == ERASE

    @property
    def is_edited(self) -> bool:
        """Return whether it says anything other than what the kit wrote into it."""
        says_anything = self.text or self.comment or self.added or self.place
        if not says_anything:
            return False
        if not self.work or self.at:
            return True
        if self.text and self.mark is None:
            return True  # the kit writes only numbers there
        return self.work.looks != looks_of(self.mark, self.comment)


@dataclass(frozen=True)
class Sheet:
    """A sheet holds the rows of one file of marks."""

    name: str  # for people, and to recognise its marker where it names none
    table: Table
    lines: list[SheetLine]
    saved: float  # when its file was last written, in seconds

    @property
    def assignments(self) -> set[str]:
        """Return the assignments that are named in the rows which the kit wrote."""
        return {line.assignment for line in self.lines if line.work and line.assignment}

    def complaint(self, line: SheetLine, problem: str) -> KitError:
        """Return the error for a row that cannot be taken as it is."""
        return self.table.complaint(line.number, problem)


def read_sheet(path: Path, name: str = OWN_SHEET, questions: Iterable[str] = ()) -> Sheet:
    """Return a sheet's rows, with the ids of `questions` spelt as there.

    Raises KitError for a row that is malformed.
    """
    ids = {id.lower(): id for id in questions}
    if path.is_symlink() and not path.exists():
        raise KitError(f"{path} is a link to {path.readlink()}, which is not there.")
    table = read_table(path, _is_header, "the columns student, question and mark")
    columns = {title: table.column(title) for title in TITLES}
    lines = []
    for number, row in table.body():
        cells = {title: cell(row, column) for title, column in columns.items()}
        _require_sound(table, number, row, cells)
        line = _line(number, cells)
        question = ids.get(line.question, line.question)
        lines.append(replace(line, question=question))
    return Sheet(name=name, table=table, lines=lines, saved=path.stat().st_mtime)


def is_named_like_own_sheet(name: str) -> bool:
    """Return whether a sheet is called as the kit's own is, and so may be anyone's copy of it."""
    return name.rpartition("/")[2] == OWN_SHEET


def _is_header(row: Row, _: list[Row]) -> bool:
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
        work_text=work_text,
        work=work,
    )
