"""Refusing a sheet, or an edited row, that cannot be taken as it is."""

from ...common.errors import KitError
from ...course.homework import Homework
from ..facts import ADJUSTMENT, OWN_SHEET
from .lines import Sheet, SheetLine

MAX_ADJUSTMENT = 100_000


def require_this_assignment(sheet: Sheet, homework: Homework) -> None:
    """Raise KitError if the kit wrote any of the sheet's rows for another assignment."""
    others = sheet.assignments - {homework.name}
    if others:
        other = min(others)
        raise KitError(
            f"{sheet.name} is a sheet of {other}, not of {homework.name}. Merge it "
            f"by itself, with `gpikit marks --assignment {other}`."
        )


def require_known_question(line: SheetLine, sheet: Sheet, homework: Homework) -> None:
    """Raise KitError for a row whose question is not set, unless it may have been set before."""
    if line.work:
        return
    in_bank = [question.id for question in homework.assignment.questions]
    if line.question not in in_bank:
        raise sheet.complaint(line, f'there is no question "{line.question}".')
    if sheet.name != OWN_SHEET:
        raise sheet.complaint(line, f"this course does not set {line.question}.")


def require_in_range(line: SheetLine, sheet: Sheet, points: dict[str, float]) -> None:
    """Raise KitError unless the row's mark is a number that its question can be given."""
    if line.question == ADJUSTMENT:
        if line.mark is None or abs(line.mark) > MAX_ADJUSTMENT:
            raise sheet.complaint(line, f'"{line.text}" is not a number.')
        return
    most = points[line.question]
    # A mark from the page is carried over to other points, or else waits.
    if line.at and line.out_of:
        most = line.out_of
    if line.mark is None or not 0 <= line.mark <= most:
        raise sheet.complaint(line, f'"{line.text}" is not a mark from 0 to {most:g}.')
    if line.out_of not in (None, most):
        problem = f"the mark is out of {line.out_of:g}, but {line.question} is now worth"
        raise sheet.complaint(line, f"{problem} {most:g}. Change both cells.")


def require_one_meaning(first: SheetLine, second: SheetLine, sheet: Sheet) -> None:
    """Raise KitError unless the second of two rows on one thing only repeats the first."""
    if second.question == ADJUSTMENT and not second.work:
        problem = (
            f"row {first.number} has an adjustment like this one. Delete one of them, or give "
            "each a comment of its own."
        )
        raise sheet.complaint(second, problem)
    if first.text != second.text or first.comment != second.comment:
        problem = f"{second.name} has {second.question} in row {first.number} too."
        raise sheet.complaint(second, problem)
