"""Reading a quiz's marks as lines of a sheet: typed ones, a quiz's export, or a gradebook's."""

from collections.abc import Iterator
from pathlib import Path

from ...common.errors import KitError
from ...common.tables import Row, Table, cell, key, number_in, read_table
from ...lms.columns import Numbers, column_titled
from ...lms.roster import read_class_table
from ...lms.systems import SYSTEMS
from ..storage.facts import QUIZ
from . import lines
from .lines import Sheet, SheetLine

TITLES = ["student", "name", "mark", "out of", "assignment"]
WANTED = "the columns student, mark and out of, or those of a system's export of a quiz"


def is_quiz_sheet(path: Path) -> bool:
    """Return whether this file holds a quiz's marks, and not marks on answers."""
    try:
        table = read_table(path, _is_any_header, WANTED)
    except KitError:
        return False
    return _is_a_quizs_header(table.header, table.sample)


def read_quiz_sheet(path: Path, name: str) -> Sheet:
    """Return the rows that say anything. Raises KitError for one that is malformed."""
    table = read_table(path, _is_any_header, WANTED)
    if lines.is_header(table.header, table.sample):
        raise KitError(f"{path} holds marks on answers. Pass it to `gpikit marks`.")
    if is_typed(table.header):
        return Sheet(name, table, list(_typed_lines(table)), is_a_quizs=True)
    for system in SYSTEMS:
        if system.quiz_export and system.quiz_export.is_header(table.header, table.sample):
            found = []
            for number, (person, mark, out_of) in system.quiz_export.attempts(table).items():
                line = SheetLine(
                    number=number,
                    name=person.id,
                    question=QUIZ,
                    text="" if mark is None else str(mark),
                    out_of=out_of,
                    full_name=person.name,
                    person=person,
                    is_pending=mark is None,
                )
                found.append(line)
            return Sheet(name, table, found, is_a_quizs=True)
    return read_quiz_column(path, name, title=None)


def read_quiz_column(path: Path, name: str, title: str | None) -> Sheet:
    """Return the marks in one column of a gradebook's export."""
    table, system = read_class_table(path)
    book = system.gradebook(table)
    column = column_titled(title, table, book, unless="does not say which column is the quiz's")
    numbers = Numbers.of(table, book)
    out_of = numbers.read(column.out_of)
    if not out_of:
        raise KitError(
            f'{path} does not say what "{column.title}" is out of. Use a sheet with the columns '
            "student, mark and out of."
        )
    found = []
    for number, person in system.people(table).items():
        text = cell(table.rows[number - 1], column.at)
        mark = numbers.read(text)
        if text.upper() in ("", "-", "N/A"):
            continue
        if text.upper() in ("EX", "EXCUSED"):
            text = "excused"
        line = SheetLine(
            number=number,
            name=person.id,
            question=QUIZ,
            text=text if mark is None else str(mark),
            out_of=out_of,
            full_name=person.name,
            person=person,
        )
        found.append(line)
    return Sheet(name, table, found, is_a_quizs=True)


def _is_any_header(row: Row, below: list[Row]) -> bool:
    """Return whether a table of any kind begins here, so no later row is taken for a header."""
    is_a_gradebooks = any(system.is_header(row, below) for system in SYSTEMS)
    return lines.is_header(row, below) or _is_a_quizs_header(row, below) or is_a_gradebooks


def _is_a_quizs_header(row: Row, below: list[Row]) -> bool:
    if lines.is_header(row, below):
        return False
    exports = [system.quiz_export for system in SYSTEMS if system.quiz_export]
    return is_typed(row) or any(export.is_header(row, below) for export in exports)


def is_typed(header: Row) -> bool:
    """Return whether it heads a sheet that a person fills in, and not a system's export."""
    return {"student", "mark", "outof"} <= set(map(key, header))


def _typed_lines(table: Table) -> Iterator[SheetLine]:
    columns = [table.column(title) for title in TITLES]
    for number, row in table.body():
        student, name, text, out_of, assignment = (cell(row, column) for column in columns)
        if not text:
            continue
        if any(extra.strip() for extra in row[len(table.header) :]):
            problem = "it has too many cells. Did a decimal comma split the mark?"
            raise table.complaint(number, problem)
        if not student:
            raise table.complaint(
                number, "it has a mark, but no student. Type their id under `student`."
            )
        yield SheetLine(
            number=number,
            name=student,
            question=QUIZ,
            text=text,
            out_of=number_in(out_of),
            assignment=assignment.lower(),
            full_name=name,
            comment=cell(row, table.column("comment")),
        )
