"""marks.csv, brought up to date with the ledger. People's own columns and order are kept."""

from collections.abc import Iterator
from typing import NamedTuple

from ...common.errors import KitError
from ...common.pages import shown
from ...common.tables import BOM, Row, as_text, csv_text, key
from ...common.unique import unique
from ...grading.verdict import Status
from ...ledger.flags.on_marks import why_it_waits
from ...ledger.flags.on_results import why_it_is_blocked
from ...ledger.grades import Grades
from ...ledger.marks.marking import Marking
from ...ledger.sheets.lines import Sheet, SheetLine
from ...ledger.sheets.whose import students_of
from ...ledger.sheets.work_cell import cells_of, work_cell
from ...ledger.standing import Standing
from ...ledger.storage.facts import ADJUSTMENT, ON_THE_QUIZ, QUIZ

HEADER = ["student", "question", "out_of", "mark", "comment", "work", "note", "assignment"]
# What these say is in the ledger once it is taken in. Left in the sheet, it would read as an edit.
TAKEN_IN = ["rubric", "at", "replaces", "added", "line"]


class RowKey(NamedTuple):
    """What a row is about. The sheet has one row for each."""

    whose: object  # an attempt or a student
    question: str
    adjustment: str = ""  # which of the student's


def marks_sheet(grades: Grades, course_id: str, taken_in: Sheet | None) -> bytes:
    """Return the sheet, laid out like the one that was taken in, if there was one."""
    fresh: dict[RowKey, Row] = {}
    for row_key, row in _rows(grades, course_id):
        fresh.setdefault(row_key, row)
    if taken_in is not None:
        return _laid_out_like(taken_in, fresh, grades)
    text = csv_text([HEADER, *fresh.values()])
    if not text.isascii():
        text = BOM + text  # without it, Excel misreads accented names
    return text.encode(errors="replace")


def _laid_out_like(sheet: Sheet, fresh: dict[RowKey, Row], grades: Grades) -> bytes:
    """Return the sheet with each fresh row in the place of its old one, and the rest at the end."""
    table = sheet.table
    missing_titles = [title for title in HEADER if table.column(title) is None]
    header = [*table.header, *missing_titles]
    rows = [*table.rows[: table.header_at], header]
    unplaced = dict(fresh)
    for line in sheet.lines:
        old = table.rows[line.number - 1]
        if _has_no_place(line, grades):
            if line.text or line.comment:
                rows.append(old)
            continue
        row_key = _key_of_line(line, sheet, grades)
        if row_key in unplaced:
            rows.append(_filled(old, unplaced.pop(row_key), header, table.separator))
    for cells in unplaced.values():
        rows.append(_filled([], cells, header, table.separator))
    return table.to_bytes(rows)


def _key_of_line(line: SheetLine, sheet: Sheet, grades: Grades) -> RowKey | None:
    """Return what an old row is about, or None if it is nobody's."""
    try:
        standings = students_of(line, sheet, grades)
    except KitError:  # an empty row for a student who is unknown
        return None
    if not standings:
        return None
    adjustment = line.work.on if line.work else ""
    return _row_key(standings[0], line.question, adjustment)


def _has_no_place(line: SheetLine, grades: Grades) -> bool:
    """Return whether a row is for a question that is not set, or for work that nobody here has."""
    is_set = any(question.id == line.question for question in grades.homework.questions)
    if not is_set and line.question not in (ADJUSTMENT, QUIZ):
        return True
    if not line.work or not line.work.attempt or line.question == QUIZ:
        return not grades.called(line.name)
    return line.work.attempt not in grades.all_attempts and len(grades.called(line.name)) != 1


def _row_key(standing: Standing, question: str, adjustment: str = "") -> RowKey:
    """Return a row's key. A group's work has one row, but each member has their other marks."""
    if question == ADJUSTMENT:
        return RowKey(standing, question, adjustment)
    if question == QUIZ:
        return RowKey(standing, question)
    return RowKey(standing.attempt or standing, question)


def _rows(grades: Grades, course_id: str) -> Iterator[tuple[RowKey, Row]]:
    """Yield the rows that the sheet should have: by question, the adjustments, and the quiz."""
    for question in grades.homework.questions:
        for standing in grades.standings:
            marking = standing.markings[question.id]
            is_to_mark = question.kind == "written" and standing.verdict.status is Status.GRADED
            if is_to_mark or marking.heads or question.id in standing.blocked:
                on = standing.answer_to(question.id)
                row = _cells(
                    course_id, standing, question.id, marking, on=on, points=question.points
                )
                yield _row_key(standing, question.id), row
    for standing in grades.standings:
        # An erased one keeps its row, which tells an older copy of the ledger that it was erased.
        for on, marking in standing.marked.adjustments.items():
            row = _cells(course_id, standing, ADJUSTMENT, marking, on=on)
            yield _row_key(standing, ADJUSTMENT, on), row
    for standing in grades.standings:
        if standing.quiz.heads:
            points = standing.quiz.heads[0].out_of or None
            row = _cells(course_id, standing, QUIZ, standing.quiz, on=ON_THE_QUIZ, points=points)
            yield _row_key(standing, QUIZ), row


def _cells(
    course_id: str,
    standing: Standing,
    question: str,
    marking: Marking,
    on: str,
    points: float | None = None,
) -> Row:
    """Return a row's cells, in the order of HEADER."""
    return [
        as_text(standing.id),
        question,
        shown(points),
        cells_of(marking)[0],
        as_text(marking.comment),
        str(work_cell(course_id, standing, question, marking, on)),
        _note(standing, question, marking),
        standing.homework.name,
    ]


def _note(standing: Standing, question: str, marking: Marking) -> str:
    if marking.waits:
        return as_text(why_it_waits(marking, standing.schemes.get(question)))
    if question in standing.blocked:
        return why_it_is_blocked(standing.blocked[question])
    markers = ", ".join(unique(mark.who for mark in marking.heads))
    if not markers:
        return ""
    if marking.word == "pending":
        return "their attempt has no grade yet"
    if question in (ADJUSTMENT, QUIZ) and any(mark.erases for mark in marking.heads):
        return f"erased by {markers}"
    return f"by {markers}"


def _filled(old: Row, cells: Row, header: Row, separator: str) -> Row:
    """Return a row with the kit's cells in their columns, and people's own as they were."""
    row = old + [""] * (len(header) - len(old))
    titles = [key(title) for title in header]
    for title, text in zip(HEADER, cells, strict=True):
        has_decimal_comma = separator == ";" and title in ("mark", "out_of")
        if has_decimal_comma:
            text = text.replace(".", ",")
        row[titles.index(key(title))] = text
    for title in TAKEN_IN:
        if title in titles:
            row[titles.index(title)] = ""
    return row
