"""marks.csv, the sheet that people edit. gpikit reads it and adds rows, and changes none."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ..common.tables import BOM, Row, as_text, cell, csv_text, id_in, key, number_in, read_table
from ..course.homework import Homework
from ..grading.record import GRADED, NOT_ATTEMPTED, Record
from ..submissions.discover import Submission

FILE = "marks.csv"
# The header is the format's version: a later format must have another one.
HEADER = ["student", "question", "out_of", "mark", "comment"]


class Entry(NamedTuple):
    mark: float | None
    comment: str


def _is_header(row: Row, _: list[Row]) -> bool:
    return {"student", "question", "mark"} <= set(map(key, row))


class Sheet:
    def __init__(self, path: Path, homework: Homework, students: Mapping[str, str]) -> None:
        """`students` gives the id under each name by which a row may know the student."""
        self.homework = homework
        self.entries: dict[tuple[str, str], Entry] = {}  # by student and question
        self.table = None
        if not path.exists():
            return
        self.table = table = read_table(path, _is_header, "the columns student, question and mark")
        columns = [table.column(title) for title in ("student", "question", "mark", "comment")]
        out_of_column = table.column("out_of")
        points = {question.id: question.points for question in homework.questions}
        in_bank = {question.id for question in homework.assignment.questions}
        spellings = _spellings(students)
        filled_in: dict[tuple[str, str], int] = {}
        for number, row in table.body():
            name, question, text, comment = (cell(row, column) for column in columns)
            question, mark = question.lower(), number_in(text)
            student = students.get(name) or spellings.get(_plain(name))
            if not text and not comment:
                self.entries.setdefault((student or name, question), Entry(None, ""))
                continue
            if any(extra.strip() for extra in row[len(table.header) :]):
                raise table.complaint(
                    number, "it has more cells than the header. Is a comma unquoted?"
                )
            if text.isdigit() and comment.isdigit():
                raise table.complaint(
                    number, "the comment is a number. Did a decimal comma split the mark?"
                )
            if student is None:
                raise table.complaint(number, f'there is no student "{name}".')
            if question not in in_bank:
                raise table.complaint(number, f'there is no question "{question}".')
            if question not in points:
                continue  # no longer set; its marks wait in the sheet
            if text and (mark is None or not 0 <= mark <= points[question]):
                raise table.complaint(
                    number, f'"{text}" is not a mark from 0 to {points[question]:g}.'
                )
            out_of = number_in(cell(row, out_of_column))
            if text and out_of not in (None, points[question]):
                raise table.complaint(
                    number,
                    f"the mark is out of {out_of:g}, but {question} is now worth "
                    f"{points[question]:g}. Bring both cells up to date.",
                )
            if (earlier := filled_in.setdefault((student, question), number)) != number:
                raise table.complaint(number, f"{student} has {question} in row {earlier} too.")
            self.entries[student, question] = Entry(mark and round(mark, 2), comment)

    def entry(self, student: str, question: str) -> Entry:
        return self.entries.get((student, question), Entry(None, ""))

    def given_to(self, student: str) -> str:
        """A student's marks and comments as one text, which is empty if there are none."""
        entries = ((q.id, self.entry(student, q.id)) for q in self.homework.questions)
        return "".join(f"{id} {tuple(entry)}" for id, entry in entries if entry != (None, ""))

    def marks(self, record: Record) -> dict[str, float | None]:
        """By question. None is a mark that is still to be given, which is not a zero."""
        marks = {}
        for question in self.homework.questions:
            mark = self.entry(record.student, question.id).mark
            if mark is None and question.id in record.questions:
                mark = record.questions[question.id].score(question.points)
            elif mark is None and record.status == NOT_ATTEMPTED:
                mark = 0.0
            marks[question.id] = mark
        return marks

    def extended(self, records: Iterable[Record]) -> bytes | None:
        """The file as it is, then a row for each written answer that has none, if any has none."""
        graded = [record.student for record in records if record.status == GRADED]
        lacking = [
            {"student": as_text(student), "question": q.id, "outof": f"{q.points:g}"}
            for q in self.homework.of_kind("written")
            for student in graded
            if (student, q.id) not in self.entries
        ]
        header = self.table.header if self.table else HEADER
        rows = [[values.get(key(title), "") for title in header] for values in lacking]
        if not self.table:
            # Without the mark, Excel misreads accented names.
            accented = not all(student.isascii() for student in graded)
            return (BOM * accented + csv_text([HEADER, *rows])).encode()
        text = self.table.text
        ending = "" if text.endswith(("\n", "\r")) else self.table.written([[]])
        return (text + ending + self.table.written(rows)).encode() if rows else None


def _plain(student: str) -> str:
    """What is left of an id after a spreadsheet has had its way with it."""
    text = id_in(student.removeprefix("'")).casefold()
    return text.lstrip("0") if text.isdigit() else text


def _spellings(students: Mapping[str, str]) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for name, id in students.items():
        found[_plain(name)] = id if found.get(_plain(name), id) == id else None
    return found


def names_of(students: Iterable[Record | Submission]) -> dict[str, str]:
    """Rows that were written before a roster gave a student another id are still theirs."""
    students = list(students)
    former = {each.filed_as: each.student for each in students if each.filed_as}
    return former | {each.student: each.student for each in students}


def total(record: Record) -> float | None:
    """Of the marks so far. Work with no score has no total until a person has marked all of it."""
    given = [mark for mark in record.marks.values() if mark is not None]
    complete = given and len(given) == len(record.marks)
    return round(sum(given), 2) if record.scored or complete else None


def unmarked(record: Record) -> list[str]:
    return [question for question, mark in record.marks.items() if mark is None]
