"""marks.csv, brought up to date with the ledger. People's own columns and order are kept."""

import contextlib
from collections.abc import Iterator

from ..common.errors import KitError
from ..common.pages import shown
from ..common.tables import BOM, Row, as_text, csv_text, key
from ..grading.verdict import Status
from ..ledger.facts import ADJUSTMENT
from ..ledger.grades import Grades
from ..ledger.marks import Marking
from ..ledger.sheets.lines import Sheet, SheetLine
from ..ledger.sheets.whose import students_of
from ..ledger.sheets.work_cell import work_cell
from ..ledger.standing import Standing
from .wording import why_it_is_blocked, why_it_waits

HEADER = ["student", "question", "out_of", "mark", "comment", "work", "note", "assignment"]
Place = tuple[object, str, str]  # whose, the question, and which adjustment


def marks_sheet(grades: Grades, course_id: str, taken_in: Sheet | None) -> bytes:
    """Return the sheet, laid out like the one that was taken in, if there was one."""
    fresh: dict[Place, Row] = {}
    for place, row in _rows(grades, course_id):
        fresh.setdefault(place, row)
    if taken_in is None:
        text = csv_text([HEADER, *fresh.values()])
        # Without the mark, Excel misreads accented names.
        return (text if text.isascii() else BOM + text).encode(errors="replace")
    table = taken_in.table
    header = [*table.header, *(title for title in HEADER if table.column(title) is None)]
    rows = [*table.rows[: table.header_at], header]
    for line in taken_in.lines:
        old = table.rows[line.number - 1]
        if _has_no_place(line, grades):
            rows += [old] if line.text or line.comment else []
            continue
        with contextlib.suppress(KitError):  # an empty row for a student who is unknown
            for standing in students_of(line, taken_in, grades)[:1]:
                place = _place(standing, line.question, line.work.on if line.work else "")
                if place in fresh:
                    rows.append(_filled(old, fresh.pop(place), header, table.separator))
    rows += [_filled([], cells, header, table.separator) for cells in fresh.values()]
    return table.to_bytes(rows)


def _has_no_place(line: SheetLine, grades: Grades) -> bool:
    """Return whether a row is for a question that is not set, or for work that nobody here has."""
    is_set = any(question.id == line.question for question in grades.homework.questions)
    if not is_set and line.question != ADJUSTMENT:
        return True
    if not line.work or not line.work.attempt:
        return not grades.called(line.name)
    return line.work.attempt not in grades.all_attempts and len(grades.called(line.name)) != 1


def _place(standing: Standing, question: str, adjustment: str = "") -> Place:
    """A group's work has one row. Adjustments are each member's own."""
    if question == ADJUSTMENT:
        return standing, question, adjustment
    return standing.attempt or standing, question, ""


def _rows(grades: Grades, course_id: str) -> Iterator[tuple[Place, Row]]:
    for question in grades.homework.questions:
        for standing in grades.standings:
            marking = standing.markings[question.id]
            is_to_mark = question.kind == "written" and standing.verdict.status is Status.GRADED
            if is_to_mark or marking.heads or question.id in standing.blocked:
                on = standing.answer_to(question.id)
                row = _cells(course_id, standing, question.id, marking, on, question.points)
                yield _place(standing, question.id), row
    for standing in grades.standings:
        # An erased one keeps its row, which tells an older copy of the ledger that it was erased.
        for on, marking in standing.adjustments.items():
            yield (
                _place(standing, ADJUSTMENT, on),
                _cells(course_id, standing, ADJUSTMENT, marking, on),
            )


def _cells(
    course_id: str,
    standing: Standing,
    question: str,
    marking: Marking,
    on: str,
    points: float | None = None,
) -> Row:
    return [
        as_text(standing.id),
        question,
        shown(points),
        shown(marking.offered),
        as_text(marking.comment),
        str(work_cell(course_id, standing, question, marking, on)),
        _note(standing, question, marking),
        standing.homework.name,
    ]


def _note(standing: Standing, question: str, marking: Marking) -> str:
    if marking.waits:
        return as_text(why_it_waits(marking.waits))
    if question in standing.blocked:
        return why_it_is_blocked(standing.blocked[question])
    markers = ", ".join(dict.fromkeys(mark.who for mark in marking.heads))
    is_erased = question == ADJUSTMENT and any(mark.erases for mark in marking.heads)
    return markers and f"{'erased ' if is_erased else ''}by {markers}"


def _filled(old: Row, cells: Row, header: Row, separator: str) -> Row:
    """Return a row with the kit's cells in their columns, and people's own as they were."""
    row = old + [""] * (len(header) - len(old))
    titles = [key(title) for title in header]
    for title, text in zip(HEADER, cells, strict=True):
        has_decimal_comma = separator == ";" and title in ("mark", "out_of")
        row[titles.index(key(title))] = text.replace(".", ",") if has_decimal_comma else text
    return row
