"""Refusing a sheet, or an edited row, that cannot be taken as it is."""

import shlex

from ...common.errors import KitError
from ...course.homework import Homework
from ..marks.schemes import Scheme
from ..storage.facts import ADJUSTMENT, MOST_ADJUSTED, OWN_SHEET, QUIZ
from .lines import Sheet, SheetLine
from .rubric_cells import TICK, positions_in


def require_this_assignment(sheet: Sheet, homework: Homework) -> None:
    """Raise KitError if any of the sheet's rows names another assignment."""
    typed = {line.assignment for line in sheet.lines if line.assignment in homework.all_questions}
    others = (sheet.assignments | typed) - {homework.name}
    if others:
        other = min(others)
        what = f"{sheet.name} is a sheet of {other}, not of {homework.name}."
        if sheet.name == OWN_SHEET:
            raise KitError(f"{what} Move it out of this folder, and pass it to `gpikit marks`.")
        words = ["quiz", other, "--marks"] if sheet.is_a_quizs else ["marks", "--assignment", other]
        command = shlex.join(["gpikit", *words, str(sheet.table.path)])
        raise KitError(f"{what} Merge it by itself, with `{command}`.")


def require_no_copied_adjustment(sheet: Sheet) -> None:
    """Raise KitError if two rows stand for one adjustment, and say different things."""
    first_rows: dict[str, SheetLine] = {}
    for line in sheet.adjustments:
        first = first_rows.setdefault(line.work_text, line)
        if line.work and (first.text, first.comment) != (line.text, line.comment):
            problem = f"its work cell is that of row {first.number}. In the copy, empty that cell."
            raise sheet.complaint(line, problem)


def require_known_question(line: SheetLine, sheet: Sheet, homework: Homework) -> None:
    """Raise KitError for a row whose question is not set, unless it may have been set before."""
    if line.work:
        return
    in_bank = [question.id for question in homework.assignment.questions]
    if line.question not in in_bank:
        raise sheet.complaint(line, f'there is no question "{line.question}".')
    if sheet.name != OWN_SHEET:
        raise sheet.complaint(line, f"this course does not set {line.question}.")


def require_sound_mark(line: SheetLine, sheet: Sheet, scheme: Scheme | None) -> None:
    """Raise KitError unless the row's mark and ticks are ones that its question can be given."""
    if line.rubric:
        _require_sound_ticks(line, sheet, scheme)
    if not line.text or line.word:
        return
    if line.question == QUIZ:
        _require_a_quiz_mark(line, sheet)
    elif scheme:
        _require_in_range(line, sheet, scheme.points)
    elif line.mark is None or abs(line.mark) > MOST_ADJUSTED:
        raise sheet.complaint(line, f'"{line.text}" is not a number.')


def _require_sound_ticks(line: SheetLine, sheet: Sheet, scheme: Scheme | None) -> None:
    if scheme is None:
        raise sheet.complaint(line, f"it has ticks, but {line.question} has no rubric.")
    if TICK.search(line.rubric):
        return
    positions = positions_in(line.rubric)
    count = len(scheme.items)
    if not positions or not all(1 <= position <= count for position in positions):
        problem = (
            f'"{line.rubric}" is not a list of the rubric\'s items, which go from 1 to {count}.'
        )
        raise sheet.complaint(line, problem)


def _require_a_quiz_mark(line: SheetLine, sheet: Sheet) -> None:
    if not line.out_of or line.out_of < 0:
        raise sheet.complaint(line, "`out of` must be a number above 0.")
    if line.mark is None or not 0 <= line.mark <= line.out_of:
        wanted = f"a number from 0 to {line.out_of:g}, absent, excused or erase"
        raise sheet.complaint(line, f"the mark must be {wanted}, not {line.text!r:.40}.")


def _require_in_range(line: SheetLine, sheet: Sheet, most: float) -> None:
    # A mark from the page is carried over to other points, or else waits.
    if line.at and line.out_of:
        most = line.out_of
    if line.mark is None or not 0 <= line.mark <= most:
        raise sheet.complaint(line, f'"{line.text}" is not a mark from 0 to {most:g}.')
    if line.out_of not in (None, most):
        problem = f"the mark is out of {line.out_of:g}, but {line.question} is now worth"
        raise sheet.complaint(line, f"{problem} {most:g}. Change both cells.")


def require_one_meaning(first: SheetLine, second: SheetLine, sheet: Sheet) -> None:
    """Raise KitError unless the second of two rows on one thing only repeats the first.

    A quiz may have been sat twice.
    """
    if sheet.is_a_quizs:
        return
    if second.question == ADJUSTMENT and not second.work:
        problem = (
            f"row {first.number} has an adjustment like this one. Delete one of them, or give "
            "each a comment of its own."
        )
        raise sheet.complaint(second, problem)
    if (first.text, first.comment, first.rubric) != (second.text, second.comment, second.rubric):
        problem = f"{second.name} has {second.question} in row {first.number} too."
        raise sheet.complaint(second, problem)
